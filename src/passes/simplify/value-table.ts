// Finds an earlier instruction that computes the same value, and that dominates the new one.

import { type Block, sameValue, type Value } from "../../ir/module.ts";
import { OPS } from "../../ir/ops.ts";

interface Entry {
  readonly value: Value;
  readonly block: Block;
  next: Entry | undefined;
}

/** Blocks must come in a preorder of the dominator tree: an entry that is out of scope stays so. */
export class ValueTable {
  private readonly chains = new Map<number | object, Entry>();
  private readonly inScope: (block: Block) => boolean;

  constructor(inScope: (block: Block) => boolean) {
    this.inScope = inScope;
  }

  /** The earlier equal of `inst`, or else `inst`, which is then on record. */
  intern(inst: Value, block: Block): Value {
    if (!dependsOnlyOnOperands(inst)) return inst;
    const key = inst.op === "address" ? inst.attr : hash(inst);
    let first = this.chains.get(key);
    while (first && !this.inScope(first.block)) first = first.next;
    for (let entry = first; entry; entry = entry.next) {
      if (isCongruent(entry.value, inst)) return entry.value;
    }
    this.chains.set(key, { value: inst, block, next: first });
    return inst;
  }
}

/** Whether an instruction gives the same value wherever it stands. */
export function dependsOnlyOnOperands(inst: Value): boolean {
  if (inst.op !== "load" && inst.op !== "gather") return OPS[inst.op].effect === "pure";
  return !inst.attr.volatile && (inst.attr.invariant === true || inst.attr.space === "constant");
}

/** The order of operands does not count. It stays a small integer, which a `Map` handles fastest. */
function hash(inst: Value): number {
  let sum = inst.op.length + (typeof inst.attr === "number" ? inst.attr << 4 : 0);
  for (const arg of inst.args) sum += Math.imul(arg.op === "const" ? hashConstant(arg.attr) : arg.id, 0x9e3779b1) >>> 4;
  return sum & 0x3fffffff;
}

function hashConstant(value: bigint | number): number {
  const number = Number(value);
  return number ^ (number * 2 ** 20) ^ (number / 2 ** 32);
}

function isCongruent(a: Value, b: Value): boolean {
  if (a.op !== b.op || a.type !== b.type || !sameAttribute(a, b)) return false;
  if (a.args.every((arg, index) => sameValue(arg, b.args[index]))) return true;
  return OPS[a.op].commutes && sameValue(a.args[0], b.args[1]) && sameValue(a.args[1], b.args[0]);
}

function sameAttribute(a: Value, b: Value): boolean {
  if (a.attr === b.attr) return true;
  if (a.op === "ptradd" && b.op === "ptradd") return a.attr.scaleBytes === b.attr.scaleBytes;
  if (a.op === "spaceCast" && b.op === "spaceCast") return a.attr.from === b.attr.from && a.attr.to === b.attr.to;
  if (a.op === "shuffle" && b.op === "shuffle") return a.attr.every((pick, index) => pick === b.attr[index]);
  if (a.op === "workItem" && b.op === "workItem") {
    return a.attr.query === b.attr.query && a.attr.dimension === b.attr.dimension;
  }
  return a.op === "add" || a.op === "sub" || a.op === "mul" || a.op === "load" || a.op === "gather";
}
