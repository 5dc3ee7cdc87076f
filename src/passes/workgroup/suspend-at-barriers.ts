// Makes a body resumable: it returns at each barrier, and a later call goes on from there. This
// is right for any control flow, and serves both a single work-item and a vectorised gang.
//
// A value that is needed after a barrier is stored in the frame where it is defined, and loaded
// where the body resumes, unless it is cheaper to compute again. One whose uses lie very far from
// there is loaded beside them, which keeps the pass linear.
// Needs: machine form with barriers; no result.
// Gives: a body that takes its state and gives its next one. It may be irreducible.

import { definingBlocks, forEachOperandList, predecessors } from "../../ir/analysis/cfg.ts";
import { closeLoops } from "../../ir/analysis/loops.ts";
import { structure } from "../../ir/analysis/structure.ts";
import { Builder } from "../../ir/core/builder.ts";
import { cloneInst } from "../../ir/core/clone.ts";
import { type Block, constant, type Func, isLiteral, type Value } from "../../ir/core/module.ts";
import type { Access, Op } from "../../ir/core/ops.ts";
import { rewriteInsts } from "../../ir/core/rewrite.ts";
import { repairDominance } from "../../ir/core/ssa.ts";
import { I32, sizeBytes, storedType } from "../../ir/core/types.ts";
import { defined } from "../../support/assert.ts";
import { TUNING } from "../../target/tuning.ts";
import { localiseSmallIntegers } from "../lower/localise-small-integers.ts";
import type { KernelBody } from "./kernel-body.ts";
import type { Area } from "./scratch-layout.ts";

/** State 0 is the start. Then come the sub-group waits or yields, earliest first; then the barriers; then `done`. */
export interface States {
  readonly lastNonBarrier: number;
  readonly done: number;
}

interface Wait {
  readonly before: Block;
  readonly after: Block;
  readonly wholeGroup: boolean;
}

const FRAME_ACCESS: Access = { space: "private", alignBytes: 4 };

/** How many blocks are searched, from the uses of values, for the waits that lead to them: whichever is more. */
const BLOCKS_SEARCHED = { forEach: 256, inAll: 200_000 };
const QUICK_OPS: ReadonlySet<Op> = new Set([
  "add",
  "sub",
  "mul",
  "shl",
  "and",
  "trunc",
  "splat",
  "vector",
  "eq",
  "slt",
  "ult",
]);

export function suspendAtBarriers(body: KernelBody, frame: Area): States {
  const { fn } = body;
  const frameAddress = body.input({ kind: "frame" });
  const state = body.input({ kind: "state" });
  const found = splitAtWaits(fn);
  localiseSmallIntegers(fn);
  // A sum that a loop builds up is then stored once, at the loop's exit.
  closeLoops(fn);
  const waits = inStateOrder(fn, found);
  const { live, distant } = liveAfterWaits(fn, waits);

  const start = detachStart(fn);
  const build = new Builder(fn, fn.blocks[0]);
  const done = constant(I32, waits.length + 1);
  for (const block of fn.blocks) {
    if (block.terminator.kind === "return") block.terminator.args = [done];
  }
  const saved = new SavedValues(fn, frame, frameAddress);
  for (const [block, values] of distant) restoreInBlock(block, values, saved, build);
  const copies = new Map<Value, Value>();
  const resumes = waits.map((wait, i) => {
    build.block = wait.before === fn.blocks[0] ? start : wait.before;
    build.return(constant(I32, i + 1));
    build.block = build.newBlock();
    const restored = new Map<Value, Value>();
    for (const value of live.get(wait.after) ?? []) copies.set(saved.restore(value, build, restored), value);
    build.jump(wait.after);
    return build.block;
  });
  saved.storeAtDefinitions();
  build.block = fn.blocks[0];
  const cases = waits.map((_, i) => BigInt(i + 1));
  build.switch(state, cases, [...resumes, start]);
  fn.resultType = I32;
  repairDominance(fn, copies);
  return { lastNonBarrier: waits.filter((wait) => !wait.wholeGroup).length, done: waits.length + 1 };
}

export function isSuspension({ op }: Value): boolean {
  return op === "barrier" || op === "subGroupBarrier" || op === "yield";
}

function splitAtWaits(fn: Func): Map<Block, Wait> {
  const waits = new Map<Block, Wait>();
  rewriteInsts(fn, (inst, build) => {
    if (!isSuspension(inst)) return inst;
    const wait = { before: build.block, after: build.newBlock(), wholeGroup: inst.op === "barrier" };
    waits.set(wait.after, wait);
    build.jump(wait.after);
    build.block = wait.after;
    return undefined;
  });
  return waits;
}

/** In structured order, a loop's blocks all come before what follows the loop. */
function inStateOrder(fn: Func, waits: ReadonlyMap<Block, Wait>): Wait[] {
  const ordered = structure(fn).flatMap((step) => (step.kind === "code" ? (waits.get(step.block) ?? []) : []));
  return [...ordered.filter((wait) => !wait.wholeGroup), ...ordered.filter((wait) => wait.wholeGroup)];
}

/** Moves the entry's code to a block of its own, leaving the parameters. */
function detachStart(fn: Func): Block {
  const entry = fn.blocks[0];
  const start = new Builder(fn, entry).newBlock();
  [start.insts, start.terminator, entry.insts] = [entry.insts, entry.terminator, []];
  return start;
}

interface Liveness {
  /** By the block after a wait: what may be used from there up to the next wait. */
  readonly live: Map<Block, Value[]>;
  /** By a block that uses them: the values for which the search was given up. */
  readonly distant: Map<Block, Value[]>;
}

/** Walks back from each use of a value, as far as its definition or a wait. */
function liveAfterWaits(fn: Func, waits: readonly Wait[]): Liveness {
  const incoming = predecessors(fn);
  const live = new Map<Block, Value[]>(waits.map((wait) => [wait.after, []]));
  const distant = new Map<Block, Value[]>();
  const uses = usesInOtherBlocks(fn);
  const maxBlocks = Math.max(BLOCKS_SEARCHED.forEach, BLOCKS_SEARCHED.inAll / uses.size);
  const waitsBefore = (home: Block, users: readonly Block[]): Block[] | undefined => {
    const found: Block[] = [];
    const seen = new Set([home]);
    const work = [...users];
    for (let block = work.pop(); block; block = work.pop()) {
      if (seen.has(block)) continue;
      seen.add(block);
      const edges = defined(incoming.get(block));
      if (seen.size + edges.length > maxBlocks + 4 * users.length) return undefined;
      if (live.has(block)) found.push(block);
      else for (const { from } of edges) work.push(from);
    }
    return found;
  };

  for (const [value, { home, users }] of uses) {
    const found = waitsBefore(home, users);
    const lists = found ? live : distant;
    for (const block of found ?? users) {
      if (!lists.has(block)) lists.set(block, []);
      lists.get(block)?.push(value);
    }
  }
  return { live, distant };
}

/** The function's parameters are left out, as they come afresh with each call. */
function usesInOtherBlocks(fn: Func): Map<Value, { readonly home: Block; readonly users: Block[] }> {
  const homes = definingBlocks(fn);
  for (const param of fn.blocks[0].params) homes.delete(param);
  const uses = new Map<Value, { home: Block; users: Block[] }>();
  for (const block of fn.blocks) {
    forEachOperandList(block, (operands) => {
      for (const operand of operands) {
        const home = homes.get(operand);
        if (!home || home === block) continue;
        const users = uses.get(operand)?.users;
        if (!users) uses.set(operand, { home, users: [block] });
        else if (users.at(-1) !== block) users.push(block);
      }
    });
  }
  return uses;
}

function restoreInBlock(block: Block, values: readonly Value[], saved: SavedValues, build: Builder): void {
  const { insts } = block;
  block.insts = [];
  build.block = block;
  const restored = new Map<Value, Value>();
  const copies = new Map(values.map((value) => [value, saved.restore(value, build, restored)]));
  forEachOperandList({ ...block, insts }, (operands) => {
    for (const [index, operand] of operands.entries()) operands[index] = copies.get(operand) ?? operand;
  });
  block.insts = block.insts.concat(insts);
}

class SavedValues {
  private readonly fn: Func;
  private readonly frame: Area;
  private readonly frameAddress: Value;
  private readonly params: ReadonlySet<Value>;
  private readonly offsets = new Map<Value, number>();

  constructor(fn: Func, frame: Area, frameAddress: Value) {
    this.fn = fn;
    this.frame = frame;
    this.frameAddress = frameAddress;
    this.params = new Set(fn.blocks[0].params);
  }

  /** `restored` holds what the same block has already brought back. */
  restore(value: Value, build: Builder, restored: Map<Value, Value>): Value {
    if (isLiteral(value) || this.params.has(value)) return value;
    let copy = restored.get(value);
    if (!copy && this.isCheap(value)) {
      const args = value.args.map((arg) => this.restore(arg, build, restored));
      copy = cloneInst(value, args);
      build.block.insts.push(copy);
    }
    copy ??= this.load(value, build);
    restored.set(value, copy);
    return copy;
  }

  storeAtDefinitions(): void {
    const build = new Builder(this.fn, this.fn.blocks[0]);
    for (const block of this.fn.blocks) {
      const { insts } = block;
      block.insts = [];
      build.block = block;
      for (const param of block.params) this.store(param, build);
      for (const inst of insts) {
        block.insts.push(inst);
        this.store(inst, build);
      }
    }
  }

  private isCheap(value: Value): boolean {
    const limit = TUNING.maxRematerialisedInsts;
    return this.cost(value, limit) <= limit || isViewOfOperand(value);
  }

  /** Counts no further than `limit`. */
  private cost(value: Value, limit: number): number {
    if (isLiteral(value) || this.params.has(value)) return 0;
    if (!QUICK_OPS.has(value.op) || limit <= 0) return Number.POSITIVE_INFINITY;
    return value.args.reduce((total, arg) => total + this.cost(arg, limit - 1), 1);
  }

  private address(value: Value, build: Builder): Value {
    const size = sizeBytes(storedType(value.type));
    const offset = this.offsets.get(value) ?? this.frame.reserve(size, Math.min(size, 64));
    this.offsets.set(value, offset);
    return build.op("add", this.frameAddress, offset);
  }

  private load(value: Value, build: Builder): Value {
    const stored = build.load(storedType(value.type), this.address(value, build), FRAME_ACCESS);
    return value.type.bits === 1 ? build.op("slt", stored, 0) : stored;
  }

  private store(value: Value, build: Builder): void {
    if (!this.offsets.has(value)) return;
    build.store(this.address(value, build), build.convert("sext", value, storedType(value.type)), FRAME_ACCESS);
  }
}

/** Many of these share one operand, which is then saved once and is no larger. */
function isViewOfOperand({ op, args }: Value): boolean {
  return op === "splat" || (op === "add" && args[1].op === "const");
}
