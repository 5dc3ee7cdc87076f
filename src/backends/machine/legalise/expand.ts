// The driver of operation legalisation: a target's rule replaces each operation that it has no instruction for
// by simpler ones, which are then offered to the rule in their turn.

import { Builder } from "../../../ir/core/builder.ts";
import { createValue, type Func, undef, type Value } from "../../../ir/core/module.ts";
import type { AttributeOf, Op } from "../../../ir/core/ops.ts";
import { rewriteInsts } from "../../../ir/core/rewrite.ts";
import { type Type, VOID } from "../../../ir/core/types.ts";

/** Returns the value that replaces `inst`, `EXPANDED` if that has no result, or undefined if it is legal. */
export type ExpansionRule = (inst: Value, build: Builder) => Value | undefined;

export const EXPANDED = undef(VOID);

class ExpandingBuilder extends Builder {
  private readonly rule: ExpansionRule;

  constructor(fn: Func, rule: ExpansionRule) {
    super(fn, fn.blocks[0]);
    this.rule = rule;
  }

  override emit<O extends Op>(op: O, type: Type, args: Value[], attr: AttributeOf<O>): Value {
    const inst = createValue(op, type, args, attr, this.location);
    const replacement = this.rule(inst, this);
    if (!replacement) this.block.insts.push(inst);
    return replacement ?? inst;
  }
}

export function expandOperations(fn: Func, rule: ExpansionRule): void {
  const expanding = new ExpandingBuilder(fn, rule);
  rewriteInsts(fn, (inst, build) => {
    expanding.block = build.block;
    const replacement = rule(inst, expanding) ?? inst;
    build.block = expanding.block;
    return replacement === EXPANDED ? undefined : replacement;
  });
}

/** One of the target's own operations, which instruction selection knows by name. */
export function intrinsic(build: Builder, name: string, type: Type, ...args: Value[]): Value {
  return build.emit("intrinsic", type, args, name);
}

export function laneNumbers(count: number, first = 0): number[] {
  const numbers: number[] = [];
  for (let lane = 0; lane < count; lane++) numbers.push(first + lane);
  return numbers;
}

/** Builds `condition ? ifTrue() : ifFalse()` with a branch. For a `void` result, the two give `EXPANDED`. */
export function branchBetween(build: Builder, condition: Value, ifTrue: () => Value, ifFalse: () => Value): Value {
  const sides = [build.newBlock(), build.newBlock()];
  build.branch(condition, sides[0], sides[1]);
  const outcomes = [ifTrue, ifFalse].map((side, index) => {
    build.block = sides[index];
    return { value: side(), end: build.block };
  });
  const { type } = outcomes[0].value;
  const join = build.newBlock(type === VOID ? [] : [type]);
  for (const { value, end } of outcomes) {
    build.block = end;
    build.jump(join, type === VOID ? [] : [value]);
  }
  build.block = join;
  return join.params[0] ?? EXPANDED;
}
