// The scoped hash table for value numbering: finds a congruent instruction that dominates a new one.

import { type Block, isLoad, sameValue, type Value, type Variable } from "../../../ir/core/module.ts";
import { OPS } from "../../../ir/core/ops.ts";

interface Entry {
  readonly hash: number;
  readonly value: Value;
  readonly block: Block;
  readonly next: Entry | undefined;
}

/** Blocks must be visited in dominator-tree preorder, so that an entry that has left scope can be discarded. */
export class ValueTable {
  private readonly chains: (Entry | undefined)[];
  private readonly variableNumbers = new Map<Variable, number>();
  private readonly inScope: (block: Block) => boolean;

  constructor(expectedCount: number, inScope: (block: Block) => boolean) {
    this.chains = new Array(2 * expectedCount + 1).fill(undefined);
    this.inScope = inScope;
  }

  /** Returns a dominating instruction congruent to `inst`. If there is none, adds `inst` and returns it. */
  intern(inst: Value, block: Block): Value {
    if (!dependsOnlyOnOperands(inst)) return inst;
    const hash = inst.op === "address" ? this.numberOf(inst.attr) : hashOf(inst);
    const bucket = hash % this.chains.length;
    let first = this.chains[bucket];
    while (first && !this.inScope(first.block)) first = first.next;
    for (let entry = first; entry; entry = entry.next) {
      if (entry.hash === hash && isCongruent(entry.value, inst)) return entry.value;
    }
    this.chains[bucket] = { hash, value: inst, block, next: first };
    return inst;
  }

  private numberOf(variable: Variable): number {
    const number = this.variableNumbers.get(variable) ?? this.variableNumbers.size;
    this.variableNumbers.set(variable, number);
    return number;
  }
}

/** Whether an instruction is pure, or loads from memory that never changes. */
export function dependsOnlyOnOperands(inst: Value): boolean {
  if (!isLoad(inst)) return OPS[inst.op].effect === "pure";
  return !inst.attr.volatile && (inst.attr.invariant === true || inst.attr.space === "constant");
}

/** Independent of operand order, for commutative operations. It fits V8's small integers, which are not boxed. */
function hashOf({ op, args, attr }: Value): number {
  let sum = op.length + (typeof attr === "number" ? attr << 4 : 0);
  for (let i = 0; i < args.length; i++) {
    const arg = args[i];
    const key = (arg.op === "const" ? hashConstant(arg.attr) : arg.id) & 0x3fffffff;
    sum = (sum + (Math.imul(key ^ (key << 7), 0x2545f491) >>> 4)) & 0xfffffff;
  }
  return sum;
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
  if (a.op === "gather" && b.op === "gather") return a.attr.scaleBytes === b.attr.scaleBytes;
  return a.op === "add" || a.op === "sub" || a.op === "mul" || isLoad(a);
}
