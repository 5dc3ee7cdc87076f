// Finds access groups: the loads, or the stores, with which one work-item
// touches neighbouring bytes, such as the components of a vector or the members of a struct. Across a gang each would be
// a gather or scatter of its own. If the lanes are a short, known distance apart, the group is an interleaved access
// (interleaving.ts). Otherwise up to 16 bytes of it are one access for each lane, and a transposition.

import type { Block, Inst, Value } from "../../../ir/core/module.ts";
import { OPS } from "../../../ir/core/ops.ts";
import { sizeBytes } from "../../../ir/core/types.ts";
import { splitOffset } from "../../scalar/fold/memory-rules.ts";
import type { Divergence } from "./divergence.ts";
import { type Interleaving, type InterleavingOptions, planInterleaving } from "./interleaving.ts";

export interface Member {
  readonly inst: Inst<"load"> | Inst<"store">;
  /** From the start of the group. */
  readonly offsetBytes: number;
  readonly sizeBytes: number;
}

export interface AccessGroup {
  /** Sorted by offset. */
  readonly members: readonly Member[];
  readonly interleaving?: Interleaving;
  /** Without that, the group's size in 4-byte words: 1, 2 or 4. A group of stores covers them with no gap. */
  readonly words?: number;
  /** Where the whole group is emitted: at its first load, or its last store. */
  readonly leader: Member;
}

/** The most that a group spans, unless it is interleaved. */
export const WINDOW_BYTES = 16;
/** The most that an interleaved group spans. */
const MAX_INTERLEAVED_BYTES = 128;

export interface GroupingOptions {
  /** Whether an access is emitted in some other way. */
  isTaken(inst: Value): boolean;
  /** Undefined if the target has no interleaved accesses. */
  readonly interleaving: Omit<InterleavingOptions, "isStore"> | undefined;
}

export function findAccessGroups(
  block: Block,
  divergence: Divergence,
  { isTaken, interleaving }: GroupingOptions,
): Map<Value, AccessGroup> {
  const groups = new Map<Value, AccessGroup>();
  const order = new Map<Value, number>();
  const loads = new Map<Value, Member[]>();
  /** These may move past stores. */
  const invariantLoads = new Map<Value, Member[]>();
  let stores: { base: Value; members: Member[] } | undefined;

  const add = (members: readonly Member[], form: Pick<AccessGroup, "words" | "interleaving">): void => {
    const inOrder = members.toSorted((a, b) => (order.get(a.inst) ?? 0) - (order.get(b.inst) ?? 0));
    const group = { ...form, members, leader: inOrder[members[0].inst.op === "store" ? inOrder.length - 1 : 0] };
    for (const { inst } of members) groups.set(inst, group);
  };
  const close = (members: readonly Member[], isStore: boolean): void => {
    const rest: Member[] = [];
    for (const [run, plan] of interleavedRuns(
      byOffset(members),
      divergence,
      interleaving && { ...interleaving, isStore },
    )) {
      if (plan) add(fromStart(run), { interleaving: plan });
      else rest.push(...run.filter(({ sizeBytes }) => sizeBytes <= 4));
    }
    for (const [run, words] of (isStore ? storeWindows : loadWindows)(rest)) add(fromStart(run), { words });
  };
  const closeLoads = (open: Map<Value, Member[]>): void => {
    for (const members of open.values()) close(members, false);
    open.clear();
  };
  const closeStores = (): void => {
    if (stores) close(stores.members, true);
    stores = undefined;
  };

  for (const inst of block.insts) {
    const { effect } = OPS[inst.op];
    if (effect === "pure") continue;
    const { base, member } = (!isTaken(inst) && asMember(inst, divergence)) || {};
    order.set(inst, order.size);
    if (effect === "writes") closeLoads(loads);
    if (effect === "writes" && inst.op !== "store") closeLoads(invariantLoads);
    const isUnaffected = inst.op === "load" && (inst.attr.invariant || inst.attr.space === "constant");
    if (!isUnaffected && (inst.op !== "store" || base !== stores?.base)) closeStores();
    if (!base || !member) continue;
    if (inst.op === "load") {
      const open = isInvariantLoad(inst) ? invariantLoads : loads;
      if (!open.has(base)) open.set(base, []);
      open.get(base)?.push(member);
    } else {
      if (stores?.members.some((earlier) => overlap(earlier, member))) closeStores();
      stores ??= { base, members: [] };
      stores.members.push(member);
    }
  }
  closeLoads(loads);
  closeLoads(invariantLoads);
  closeStores();
  return groups;
}

/** Whether no store can alias it. The `constant` space does not show that: programs pass one buffer as `global` too. */
export function isInvariantLoad(inst: Value): boolean {
  return inst.op === "load" && !inst.attr.volatile && inst.attr.invariant === true && inst.attr.space === "global";
}

function asMember(inst: Value, divergence: Divergence): { base: Value; member: Member } | undefined {
  if ((inst.op !== "load" && inst.op !== "store") || inst.attr.volatile) return undefined;
  const size = sizeBytes(inst.op === "load" ? inst.type : inst.args[1].type);
  const stride = divergence.likelyStride(inst.args[0]);
  if (stride === 0 || stride === size) return undefined;
  const { base, offsetBytes } = splitOffset(inst.args[0]);
  return { base, member: { inst, offsetBytes, sizeBytes: size } };
}

function overlap(a: Member, b: Member): boolean {
  return a.offsetBytes < b.offsetBytes + b.sizeBytes && b.offsetBytes < a.offsetBytes + a.sizeBytes;
}

function byOffset(members: readonly Member[]): Member[] {
  return members.toSorted((a, b) => a.offsetBytes - b.offsetBytes);
}

function fromStart(sorted: readonly Member[]): Member[] {
  return sorted.map((member) => ({ ...member, offsetBytes: member.offsetBytes - sorted[0].offsetBytes }));
}

/** Cuts the members into runs that end before the next lane's bytes start, and plans each as an interleaved access. */
function* interleavedRuns(
  sorted: readonly Member[],
  divergence: Divergence,
  options: InterleavingOptions | undefined,
): Generator<[readonly Member[], Interleaving | undefined]> {
  const shape = divergence.shapeOf(sorted[0].inst.args[0]);
  const laneOffsets = options && shape.kind === "affine" && divergence.shapes.laneOffsets(shape);
  if (!laneOffsets) {
    yield [sorted, undefined];
    return;
  }
  const runBytes = Math.min(Math.abs(laneOffsets[1]), MAX_INTERLEAVED_BYTES);
  for (let first = 0; first < sorted.length; ) {
    const end = sorted[first].offsetBytes + runBytes;
    let next = first + 1;
    while (next < sorted.length && sorted[next].offsetBytes + sorted[next].sizeBytes <= end) next++;
    const run = sorted.slice(first, next);
    yield [run, planInterleaving(fromStart(run), laneOffsets, options)];
    first = next;
  }
}

/** The members from `first` on that lie within `bytes` of it, each inside one word. */
function windowAt(sorted: readonly Member[], first: number, bytes: number): Member[] {
  const start = sorted[first].offsetBytes;
  let end = first;
  for (; end < sorted.length; end++) {
    const offset = sorted[end].offsetBytes - start;
    if (offset + sorted[end].sizeBytes > bytes || (offset % 4) + sorted[end].sizeBytes > 4) break;
  }
  return sorted.slice(first, end);
}

/** A group of loads may have gaps, but a group of stores may not. */
function* loadWindows(sorted: readonly Member[]): Generator<[Member[], number]> {
  for (let first = 0; first < sorted.length; ) {
    const run = windowAt(sorted, first, WINDOW_BYTES);
    const lastWord = Math.floor((run[run.length - 1].offsetBytes - run[0].offsetBytes) / 4);
    if (run.length > 1) yield [run, lastWord < 2 ? lastWord + 1 : 4];
    first += run.length;
  }
}

function* storeWindows(sorted: readonly Member[]): Generator<[Member[], number]> {
  for (let first = 0; first < sorted.length; ) {
    const runs = [4, 2, 1].map((words): [Member[], number] => [windowAt(sorted, first, 4 * words), words]);
    const full = runs.find(([run, words]) => run.length > 1 && run.reduce((n, m) => n + m.sizeBytes, 0) === 4 * words);
    if (full) yield full;
    first += full?.[0].length ?? 1;
  }
}
