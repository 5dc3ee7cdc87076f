// Selects scalar conditions as the processor's flags, for a branch, `csel` or `cset` that follows at once.

import { integerValue, type Value } from "../../../ir/core/module.ts";
import type { Op } from "../../../ir/core/ops.ts";
import { F32, I32, VOID } from "../../../ir/core/types.ts";
import { complemented } from "../../patterns.ts";
import { fitsImm12 } from "../encode/assembler.ts";
import { type ConditionName, conditionCode, encodeBitmask, negate } from "../encode/operands.ts";
import { sizeOf } from "./representation.ts";
import type { Input, Selector } from "./selector.ts";

/** The condition for operands in their order, and for them swapped. After `fcmp`, only `ne` holds for a NaN. */
const CONDITIONS: Partial<Record<Op, readonly [ConditionName, ConditionName]>> = {
  eq: ["eq", "eq"],
  ne: ["ne", "ne"],
  slt: ["lt", "gt"],
  sle: ["le", "ge"],
  ult: ["lo", "hi"],
  ule: ["ls", "hs"],
  feq: ["eq", "eq"],
  fne: ["ne", "ne"],
  flt: ["mi", "gt"],
  fle: ["ls", "ge"],
};

/** Sets the flags, and returns the code of the condition under which `value` is true. */
export function selectCondition(select: Selector, value: Value): number {
  const negated = complemented(value);
  if (negated) return negate(selectCondition(select, negated));
  return (select.isLocal(value) ? compareToFlags(select, value) : undefined) ?? testNonZero(select, value);
}

/** For a comparison, `anyLane` or `allLanes`. Undefined for any other operation. */
export function compareToFlags(select: Selector, { op, args }: Value): number | undefined {
  if (op === "anyLane" || op === "allLanes") return testLanes(select, args[0], op === "allLanes");
  const conditions = CONDITIONS[op];
  if (!conditions) return undefined;
  const swaps = args[0].op === "const";
  const [a, b] = swaps ? args.toReversed() : args;
  if (a.type.isFloat) select.emitSized("fcmp", sizeOf(a.type), VOID, [a, b]);
  else compareIntegers(select, a, b, op === "eq" || op === "ne");
  return conditionCode(conditions[Number(swaps)]);
}

function compareIntegers(select: Selector, a: Value, b: Value, isEquality: boolean): void {
  const size = sizeOf(a.type);
  const known = Number(integerValue(b));
  const tested =
    isEquality && known === 0 && a.op === "and" && select.isAbsorbable(a) ? bitmaskOf(a.args[1]) : undefined;
  if (tested !== undefined) select.emitSized("tst.imm", size, VOID, [a.args[0]], tested);
  else if (fitsImm12(Math.abs(known)))
    select.emitSized(known < 0 ? "cmn.imm" : "cmp.imm", size, VOID, [a], Math.abs(known));
  else select.emitSized("cmp", size, VOID, [a, b]);
}

/** The value as the immediate of a logical instruction, if it is one. */
export function bitmaskOf(value: Value): number | undefined {
  const known = integerValue(value);
  return known === undefined ? undefined : encodeBitmask(known, sizeOf(value.type));
}

function testLanes(select: Selector, mask: Value, needsAll: boolean): number {
  const negated = complemented(mask);
  if (negated) return negate(testLanes(select, negated, !needsAll));
  const extreme = select.emit(needsAll ? "v.uminv" : "v.umaxv", F32, [mask]);
  return testNonZero(select, select.emit("fmov.out", I32, [extreme]));
}

function testNonZero(select: Selector, word: Input): number {
  select.emitSized("cmp.imm", 4, VOID, [word], 0);
  return conditionCode("ne");
}
