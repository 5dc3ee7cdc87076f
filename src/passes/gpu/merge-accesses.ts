// The load and store vectoriser: merges adjacent loads, or adjacent stores, into one access of 4 to 16
// bytes where the address is known to be aligned for it. A GPU issues a wide access as fast as a
// narrow one.
// Needs: addresses reassociated, so that neighbours share all but a constant.
// Gives: vector loads and stores, with `extract` and `vector` around them. Small integers are packed in `i32` words.

import { predecessors } from "../../ir/analysis/cfg.ts";
import type { Builder } from "../../ir/core/builder.ts";
import { isIntrinsic } from "../../ir/core/gpu-form.ts";
import { type Block, type Func, type Inst, integerValue, type Value } from "../../ir/core/module.ts";
import { OPS } from "../../ir/core/ops.ts";
import { rewriteInsts } from "../../ir/core/rewrite.ts";
import { I32, sizeBytes, type Type, withLanes } from "../../ir/core/types.ts";
import { GPU_TARGET } from "../../target/gpu.ts";
import { splitOffset } from "../scalar/fold/memory-rules.ts";
import { intrinsic } from "./intrinsics.ts";

type Access = Inst<"load"> | Inst<"store">;

interface Member {
  readonly access: Access;
  readonly offsetBytes: number;
}

const { maxAccessBytes } = GPU_TARGET;
const WORD_BYTES = 4;
const MAX_DEPTH = 12;

/** `aligned` are the values, such as buffers' addresses, that are known to be multiples of 16. */
export function mergeAccesses(fn: Func, aligned: ReadonlySet<Value>): void {
  const alignment = new Alignments(fn, aligned);
  const groups = new Map<Value, readonly Member[]>();
  for (const block of fn.blocks) {
    for (const neighbours of findNeighbours(block)) {
      for (const group of alignedRuns(neighbours, alignment)) for (const { access } of group) groups.set(access, group);
    }
  }

  // A group of loads is emitted at its first, and one of stores at its last.
  const loaded = new Map<readonly Member[], Value>();
  const storesSeen = new Map<readonly Member[], number>();
  rewriteInsts(fn, (inst, build) => {
    const group = groups.get(inst);
    if (!group || (inst.op !== "load" && inst.op !== "store")) return inst;
    const lane = group.findIndex(({ access }) => access === inst);
    const start = (): Value => {
      const [address] = inst.args;
      const back = group[0].offsetBytes - group[lane].offsetBytes;
      if (!isIntrinsic(address, "offset")) return build.op("add", address, back);
      return intrinsic(build, "offset", address.type, address.args[0], build.op("add", address.args[1], back));
    };
    if (inst.op === "load") {
      const vector = loaded.get(group) ?? build.load(mergedType(inst.type, group.length), start(), inst.attr);
      loaded.set(group, vector);
      return unpack(vector, lane, inst.type, build);
    }
    storesSeen.set(group, (storesSeen.get(group) ?? 0) + 1);
    if (storesSeen.get(group) === group.length)
      build.store(
        start(),
        pack(
          group.map(({ access }) => access.args[1]),
          build,
        ),
        inst.attr,
      );
    return undefined;
  });
}

function mergedType(element: Type, count: number): Type {
  return element.bits < 32 ? withLanes(I32, (count * element.bits) / 32) : withLanes(element, count);
}

function unpack(merged: Value, index: number, element: Type, build: Builder): Value {
  if (element.bits >= 32) return build.extract(merged, index);
  const bit = index * element.bits;
  return build.convert("trunc", build.op("lshr", build.extract(merged, bit >> 5), bit & 31), element);
}

function pack(elements: Value[], build: Builder): Value {
  const { bits } = elements[0].type;
  if (bits >= 32) return build.vector(elements);
  const words: Value[] = [];
  for (const [index, element] of elements.entries()) {
    const bit = index * bits;
    const field = build.op("shl", build.convert("zext", element, I32), bit & 31);
    words[bit >> 5] = (bit & 31) === 0 ? field : build.op("or", words[bit >> 5], field);
  }
  return build.vector(words);
}

function typeOf(access: Access): Type {
  return access.op === "load" ? access.type : access.args[1].type;
}

/** Groups accesses of one type whose addresses differ by a constant, with no conflicting access between them. */
function findNeighbours(block: Block): Member[][] {
  const all: Member[][] = [];
  const open = new Map<string, Member[]>();
  for (const inst of block.insts) {
    if (OPS[inst.op].effect === "pure") continue;
    const access = inst.op === "load" || inst.op === "store" ? inst : undefined;
    const isInvariant = (load: Access): boolean => load.attr.invariant === true || load.attr.space === "constant";
    const [object, sum] =
      access && isIntrinsic(access.args[0], "offset") ? access.args[0].args : [undefined, inst.args[0]];
    const { base, offsetBytes } = access ? splitOffset(sum) : { base: inst, offsetBytes: 0 };
    const fixed = integerValue(base);
    const key = access && [access.op, typeOf(access).name, object?.id, fixed === undefined ? base.id : "fixed"].join();
    const member = access && { access, offsetBytes: offsetBytes + Number(fixed ?? 0) };

    for (const [otherKey, members] of open) {
      const other = members[0].access;
      const areInDifferentSpaces =
        access &&
        [access.attr.space, other.attr.space].every((space) => space !== "generic") &&
        access.attr.space !== other.attr.space;
      const commutes =
        isInvariant(other) ||
        (access && (isInvariant(access) || areInDifferentSpaces || (access.op === "load" && other.op === "load")));
      const isDistinct =
        otherKey === key &&
        members.every((each) => Math.abs(each.offsetBytes - (member?.offsetBytes ?? 0)) >= sizeBytes(typeOf(other)));
      if (!commutes && !isDistinct) open.delete(otherKey);
    }
    if (!key || !member || access.attr.volatile) continue;
    if (!open.has(key)) open.set(key, all[all.push([]) - 1]);
    open.get(key)?.push(member);
    // Bounding the open groups keeps the search linear.
    if (open.size > 64) open.delete([...open.keys()][0]);
  }
  return all;
}

function* alignedRuns(neighbours: readonly Member[], alignment: Alignments): Generator<Member[]> {
  const sorted = neighbours.toSorted((a, b) => a.offsetBytes - b.offsetBytes);
  const size = sizeBytes(typeOf(sorted[0].access));
  for (let first = 0; first < sorted.length; ) {
    const { access, offsetBytes } = sorted[first];
    const maxLanes = Math.min(maxAccessBytes, Math.max(access.attr.alignBytes, alignment.of(access.args[0]))) / size;
    let count = 1;
    while (count < maxLanes && sorted[first + count]?.offsetBytes === offsetBytes + count * size) count++;
    count = 2 ** Math.floor(Math.log2(count));
    if (count > 1 && count * size >= WORD_BYTES) yield sorted.slice(first, first + count);
    first += count;
  }
}

/** Known-alignment analysis: the largest power of two, up to 16, that is known to divide a value. */
class Alignments {
  private readonly known = new Map<Value, number>();
  private readonly incoming = new Map<Value, Value[]>();

  constructor(fn: Func, aligned: ReadonlySet<Value>) {
    for (const value of aligned) this.known.set(value, maxAccessBytes);
    for (const [block, edges] of predecessors(fn)) {
      for (const [i, param] of block.params.entries()) {
        if (edges.length > 0)
          this.incoming.set(
            param,
            edges.map(({ edge }) => edge.args[i]),
          );
      }
    }
  }

  of(value: Value, depth = 0): number {
    let alignment = this.known.get(value);
    if (alignment !== undefined || depth > MAX_DEPTH) return alignment ?? 1;
    this.known.set(value, 1);
    alignment = Math.min(
      maxAccessBytes,
      this.derive(value, (operand) => this.of(operand, depth + 1)),
    );
    this.known.set(value, alignment);
    return alignment;
  }

  private derive(value: Value, of: (operand: Value) => number): number {
    const integer = integerValue(value);
    if (integer !== undefined) return Number(integer & -integer & 15n) || maxAccessBytes;
    const [a, b] = value.args;
    if (value.op === "add" || value.op === "sub" || isIntrinsic(value, "offset")) return Math.min(of(a), of(b));
    if (value.op === "mul") return of(a) * of(b);
    if (value.op === "shl") return of(a) * 2 ** (Number(integerValue(b) ?? 0n) & (value.type.bits - 1));
    if (value.op === "and") return Math.max(of(a), of(b));
    if (value.op === "sext" || value.op === "zext" || value.op === "trunc") return of(a);
    // An induction variable has the lesser alignment of its start and its step.
    const parts = this.incoming
      .get(value)
      ?.map((arg) => (arg.op === "add" && arg.args[0] === value ? arg.args[1] : arg));
    return parts ? Math.min(...parts.map(of)) : 1;
  }
}
