// Lowers 128-bit integers to pairs of 64-bit words, so that no pass or back end needs to know the type.
//
// A value is an `i64x2` with the low word in lane 0, which is also its layout in memory. Each operation
// takes the words apart and joins the result, and the optimiser removes the vectors and any unused word.

import type { Builder } from "../../ir/core/builder.ts";
import { constant, createBlock, type Value } from "../../ir/core/module.ts";
import { F64, I64, typeOf } from "../../ir/core/types.ts";
import { unreachable } from "../../support/assert.ts";
import type { ArithmeticOperator, ComparisonOperator } from "../tree.ts";
import type { FunctionLowering } from "./context.ts";

type Words = readonly [low: Value, high: Value];

const PAIR = typeOf("i64", 2);

function split(build: Builder, value: Value): Words {
  return [build.extract(value, 0), build.extract(value, 1)];
}

export function int128Constant(build: Builder, value: bigint): Value {
  return build.vector([constant(I64, value), constant(I64, value >> 64n)]);
}

/** `value` is an integer of at most 64 bits. */
export function extendToInt128(build: Builder, value: Value, isSigned: boolean): Value {
  const low = build.resize(value, I64, isSigned);
  return build.vector([low, isSigned ? build.op("ashr", low, 63) : constant(I64, 0)]);
}

export function floatToInt128(fx: FunctionLowering, value: Value, isSigned: boolean): Value {
  const name = isSigned ? "__double_to_int128" : "__double_to_uint128";
  return fx.build.call(fx.unit.context.libraryFunction(name, {}), [fx.build.convert("fconvert", value, F64)]);
}

export function int128ToFloat(fx: FunctionLowering, value: Value, isSigned: boolean, to: "float" | "double"): Value {
  const name = isSigned ? "__int128_to_float" : "__uint128_to_float";
  return fx.build.call(fx.unit.context.libraryFunction(name, { T: to }), [value]);
}

export function isInt128NonZero(build: Builder, value: Value): Value {
  return build.op("ne", build.op("or", ...split(build, value)), 0);
}

/** Returns an `i1`. */
export function compareInt128(
  build: Builder,
  operator: ComparisonOperator,
  left: Value,
  right: Value,
  isSigned: boolean,
): Value {
  const isSwapped = operator === ">" || operator === ">=";
  const [aLow, aHigh] = split(build, isSwapped ? right : left);
  const [bLow, bHigh] = split(build, isSwapped ? left : right);
  if (operator === "==") return build.op("and", build.op("eq", aLow, bLow), build.op("eq", aHigh, bHigh));
  if (operator === "!=") return build.op("or", build.op("ne", aLow, bLow), build.op("ne", aHigh, bHigh));
  const lowDecides = build.op(operator === "<" || operator === ">" ? "ult" : "ule", aLow, bLow);
  const highIsLess = build.op(isSigned ? "slt" : "ult", aHigh, bHigh);
  return build.op("or", highIsLess, build.op("and", build.op("eq", aHigh, bHigh), lowDecides));
}

export function calculateInt128(
  fx: FunctionLowering,
  operator: ArithmeticOperator,
  left: Value,
  right: Value,
  isSigned: boolean,
): Value {
  const { build } = fx;
  const [aLow, aHigh] = split(build, left);
  const [bLow, bHigh] = split(build, right);
  const carry = (a: Value, b: Value): Value => build.convert("zext", build.op("ult", a, b), I64);
  const wordwise = (op: "and" | "or" | "xor"): Value =>
    build.vector([build.op(op, aLow, bLow), build.op(op, aHigh, bHigh)]);
  switch (operator) {
    case "+": {
      const low = build.op("add", aLow, bLow);
      return build.vector([low, build.op("add", build.op("add", aHigh, bHigh), carry(low, aLow))]);
    }
    case "-":
      return build.vector([
        build.op("sub", aLow, bLow),
        build.op("sub", build.op("sub", aHigh, bHigh), carry(aLow, bLow)),
      ]);
    case "*": {
      const cross = build.op("add", build.op("mul", aLow, bHigh), build.op("mul", aHigh, bLow));
      return build.vector([build.op("mul", aLow, bLow), build.op("add", build.op("umulhi", aLow, bLow), cross)]);
    }
    case "/":
    case "%":
      return divide(fx, operator, left, right, isSigned);
    case "&":
      return wordwise("and");
    case "|":
      return wordwise("or");
    case "^":
      return wordwise("xor");
    case "<<":
      return build.vector(shift(build, "shl", aLow, aHigh, bLow));
    case ">>":
      return build.vector(shift(build, isSigned ? "ashr" : "lshr", aHigh, aLow, bLow).reverse());
    default:
      return unreachable(operator);
  }
}

/** Bits move out of `source` into `destination`. Returns those two words afterwards. The count is taken modulo 128. */
function shift(build: Builder, op: "shl" | "lshr" | "ashr", source: Value, destination: Value, count: Value): Value[] {
  const [forwards, backwards] = op === "shl" ? (["shl", "lshr"] as const) : (["lshr", "shl"] as const);
  const shifted = build.op(op, source, count);
  // A shift by 64 - count, in two steps so that a count of 0 moves nothing across.
  const crossing = build.op(backwards, build.op(backwards, source, 1), build.not(count));
  const filled = op === "ashr" ? build.op("ashr", source, 63) : constant(I64, 0);
  const movesWholeWord = build.op("ne", build.op("and", count, 64), 0);
  return [
    build.select(movesWholeWord, filled, shifted),
    build.select(movesWholeWord, shifted, build.op("or", build.op(forwards, destination, count), crossing)),
  ];
}

/**
 * Operands that fit 64 bits, as with most `ULL` literals, take one instruction. So does a zero divisor, which the
 * checker then reports. The rest go to the library's long division.
 */
function divide(fx: FunctionLowering, operator: "/" | "%", left: Value, right: Value, isSigned: boolean): Value {
  const { build } = fx;
  const [aLow, aHigh] = split(build, left);
  const [bLow, bHigh] = split(build, right);
  const [narrow, wide, end] = [createBlock(), createBlock(), createBlock([PAIR])];
  const fits = build.op("eq", build.op("or", aHigh, bHigh), 0);
  build.branch(build.op("or", fits, build.not(isInt128NonZero(build, right))), narrow, wide);
  fx.startBlock(narrow);
  build.jump(end, [extendToInt128(build, build.op(operator === "/" ? "udiv" : "urem", aLow, bLow), false)]);
  fx.startBlock(wide);
  const name = `__${isSigned ? "int128" : "uint128"}_${operator === "/" ? "quotient" : "remainder"}`;
  build.jump(end, [build.call(fx.unit.context.libraryFunction(name, {}), [left, right])]);
  fx.startBlock(end);
  return end.params[0];
}
