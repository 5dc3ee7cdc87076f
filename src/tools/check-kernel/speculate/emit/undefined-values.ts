// Follows the values that may come from a variable that was never set. Each has an `i1` for each lane, which is set if
// the lane is undefined. Memory needs none of this, since loading or storing anything undefined is itself a trap.

import { constant, type Func, type Value } from "../../../../ir/core/module.ts";
import { OPS, type Op } from "../../../../ir/core/ops.ts";
import { I1, type Type, withLanes } from "../../../../ir/core/types.ts";
import { defined } from "../../../../support/assert.ts";
import type { Emitter } from "./emitter.ts";

const MOVES: ReadonlySet<Op> = new Set(["splat", "vector", "extract", "insert", "shuffle"]);

/** Any other instruction must have defined operands. */
function propagates({ op }: Value): boolean {
  return OPS[op].form !== "special" || op === "select" || MOVES.has(op);
}

export function findMaybeUndefined(fn: Func): Set<Value> {
  const found = new Set<Value>();
  for (let count = -1; count !== found.size; ) {
    count = found.size;
    const isFound = (value: Value): boolean => value.op === "undef" || found.has(value);
    for (const { insts, terminator } of fn.blocks) {
      for (const inst of insts) if (propagates(inst) && inst.args.some(isFound)) found.add(inst);
      for (const { to, args } of terminator.edges) {
        for (const [index, arg] of args.entries()) if (isFound(arg)) found.add(to.params[index]);
      }
    }
  }
  return found;
}

export function usesUndefined(fn: Func, maybeUndefined: ReadonlySet<Value>): boolean {
  const hasAny = (operands: readonly Value[]): boolean =>
    operands.some((each) => each.op === "undef" || maybeUndefined.has(each));
  return fn.blocks.some(
    ({ insts, terminator }) => hasAny(terminator.args) || insts.some((inst) => !propagates(inst) && hasAny(inst.args)),
  );
}

export function flagType({ lanes }: Type): Type {
  return withLanes(I1, lanes);
}

export class UndefinedValues {
  readonly flags = new Map<Value, Value>();
  private readonly emitter: Emitter;

  constructor(emitter: Emitter) {
    this.emitter = emitter;
  }

  flagsOf(original: Value): Value {
    if (this.emitter.subject.maybeUndefined.has(original)) return defined(this.flags.get(original));
    return constant(flagType(original.type), Number(original.op === "undef" && this.emitter.subject.checksDefinedness));
  }

  visit(inst: Value): void {
    if (!propagates(inst)) this.assertDefined(inst.args);
    else if (this.emitter.subject.maybeUndefined.has(inst)) this.flags.set(inst, this.propagate(inst));
  }

  assertDefined(operands: readonly Value[]): void {
    const { emitter } = this;
    for (const operand of operands) {
      if (operand.op === "undef" || emitter.subject.maybeUndefined.has(operand))
        emitter.assert(emitter.build.not(this.flagsOf(operand)));
    }
  }

  private propagate(inst: Value): Value {
    const { build } = this.emitter;
    const flags = inst.args.map((arg) => this.flagsOf(arg));
    if (MOVES.has(inst.op)) return build.emit(inst.op, flagType(inst.type), flags, inst.attr);
    if (inst.op !== "select") return flags.reduce((a, b) => build.op("or", a, b));
    const chosen = build.select(this.emitter.value(inst.args[0]), flags[1], flags[2]);
    return build.op("or", chosen, flags[0].type === chosen.type ? flags[0] : build.splat(flags[0], inst.type.lanes));
  }
}
