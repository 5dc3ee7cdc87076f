// Selects scalar conditions as the processor's flags, for a branch, `cmov` or `setcc` that follows at once.

import { integerValue, type Value } from "../../../ir/core/module.ts";
import type { Op } from "../../../ir/core/ops.ts";
import { I32, VOID } from "../../../ir/core/types.ts";
import type { VirtualRegister } from "../../machine/function.ts";
import { complemented } from "../../patterns.ts";
import { type Condition, negate } from "../encode/encodings.ts";
import { bytesOf } from "./representation.ts";
import type { Selector } from "./selector.ts";

/** The condition for operands in their order, and for them swapped. */
const INTEGER_CONDITIONS: Partial<Record<Op, readonly [Condition, Condition]>> = {
  eq: ["e", "e"],
  ne: ["ne", "ne"],
  slt: ["l", "g"],
  sle: ["le", "ge"],
  ult: ["b", "a"],
  ule: ["be", "ae"],
};

/** Sets the flags, and returns the condition under which `value` is true. */
export function selectCondition(select: Selector, value: Value): Condition {
  const negated = complemented(value);
  if (negated) return negate(selectCondition(select, negated));
  const direct = select.isLocal(value) ? compareToFlags(select, value) : undefined;
  if (direct) return direct;
  const register = select.register(value);
  select.emit("test", VOID, 4, [register, register]);
  return "ne";
}

/** A comparison, `anyLane` or `allLanes` as 0 or 1. */
export function materialiseCondition(select: Selector, value: Value): VirtualRegister {
  const flag = (condition: Condition): VirtualRegister => select.emit(`set${condition}`, I32, 1, [], { form: "flag" });
  const direct = compareToFlags(select, value);
  if (direct) return flag(direct);
  // Only `feq` and `fne` are left. Unordered operands set the zero flag too, so they need the parity flag.
  compareFloats(select, value.args[0], value.args[1]);
  const isEqual = value.op === "feq";
  return select.emit(isEqual ? "and" : "or", I32, 4, isEqual ? [flag("e"), flag("np")] : [flag("ne"), flag("p")]);
}

function compareToFlags(select: Selector, value: Value): Condition | undefined {
  const [a, b] = value.args;
  const conditions = INTEGER_CONDITIONS[value.op];
  if (conditions) {
    const swaps = a.op === "const" || (b.op !== "const" && select.foldableLoad(a) !== undefined);
    compareIntegers(select, swaps ? b : a, swaps ? a : b, value.op === "eq" || value.op === "ne");
    return conditions[Number(swaps)];
  }
  switch (value.op) {
    case "flt":
    case "fle":
      // "Above" is false for unordered operands, and "below" is not.
      compareFloats(select, b, a);
      return value.op === "flt" ? "a" : "ae";
    case "feq":
    case "fne":
      if (a !== b) return undefined;
      compareFloats(select, a, a);
      return value.op === "feq" ? "np" : "p";
    case "anyLane":
    case "allLanes":
      return testLanes(select, a, value.op === "allLanes");
    default:
      return undefined;
  }
}

function compareIntegers(select: Selector, a: Value, b: Value, isEquality: boolean): void {
  const size = bytesOf(a.type);
  const immediate = select.immediate(b);
  if (isEquality && integerValue(b) === 0n && a.op === "and" && select.isAbsorbable(a)) {
    const bits = select.immediate(a.args[1]);
    if (bits === undefined) select.emit("test", VOID, size, a.args);
    else select.emit("test.imm", VOID, size, [a.args[0]], { immediate: bits });
  } else if (immediate !== undefined) {
    select.emit("cmp.imm", VOID, size, [a], { immediate });
  } else {
    select.emit("cmp", VOID, size, [a, b]);
  }
}

function compareFloats(select: Selector, a: Value, b: Value): void {
  select.emit(a.type.bits === 32 ? "vucomiss" : "vucomisd", VOID, 16, [a, b]);
}

/** Both instructions set the zero flag if no lane is set, and the carry flag if all are. */
function testLanes(select: Selector, mask: Value, needsAll: boolean): Condition {
  const negated = complemented(mask);
  if (negated) return negate(testLanes(select, negated, !needsAll));
  const absorbs = (op: Op): boolean => mask.op === op && select.isAbsorbable(mask) && !mask.args.some(complemented);
  if (select.features.avx512) {
    select.emit(mask.type.lanes === 16 ? "kortestw" : "kortestb", VOID, 2, absorbs("or") ? mask.args : [mask, mask]);
  } else if (needsAll) {
    select.emit("vtestps", VOID, 32, [mask, select.constant(mask.type, [1n])]);
  } else {
    select.emit("vtestps", VOID, 32, absorbs("and") ? mask.args : [select.register(mask), select.register(mask)]);
  }
  return needsAll ? "b" : "ne";
}
