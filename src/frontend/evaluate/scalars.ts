// Arithmetic on one lane of a constant, giving what the IR would give at run time.

import type { ScalarName } from "../../ir/core/debug.ts";
import type { Constant } from "../../ir/core/ops.ts";
import { unreachable } from "../../support/assert.ts";
import type { ArithmeticOperator, ComparisonOperator } from "../tree.ts";
import { SCALARS } from "../types/type.ts";
import { type FloatName, roundScaled, roundTo } from "./floats.ts";

export function isFloatName(scalar: ScalarName): scalar is FloatName {
  return SCALARS[scalar].isFloat;
}

export function isTrue(value: Constant): boolean {
  return value !== 0 && value !== 0n;
}

export function convertScalar(value: Constant, to: ScalarName): Constant {
  if (to === "bool") return isTrue(value) ? 1n : 0n;
  if (isFloatName(to)) return typeof value === "number" ? roundTo(to, value) : integerToFloat(value, to);
  const { bits, isSigned } = SCALARS[to];
  const integer = typeof value === "bigint" ? value : saturate(value, Math.max(bits, 32), isSigned || bits < 32);
  return isSigned ? BigInt.asIntN(bits, integer) : BigInt.asUintN(bits, integer);
}

function integerToFloat(value: bigint, to: FloatName): number {
  const nearest = Number(value);
  return Number.isSafeInteger(nearest) ? roundTo(to, nearest) : roundScaled(to, value, 0);
}

function saturate(value: number, bits: number, isSigned: boolean): bigint {
  if (Number.isNaN(value)) return 0n;
  const limit = 2 ** (isSigned ? bits - 1 : bits);
  if (value >= limit) return BigInt(limit) - 1n;
  return BigInt(Math.trunc(Math.max(value, isSigned ? -limit : 0)));
}

/** Returns undefined for an integer division by zero. */
export function calculate(
  operator: ArithmeticOperator,
  a: Constant,
  b: Constant,
  scalar: ScalarName,
): Constant | undefined {
  const exact =
    typeof a === "bigint" && typeof b === "bigint"
      ? calculateIntegers(operator, a, b, SCALARS[scalar].bits)
      : calculateFloats(operator, Number(a), Number(b));
  return exact === undefined ? undefined : convertScalar(exact, scalar);
}

/** The result is not yet wrapped to `bits`. */
function calculateIntegers(operator: ArithmeticOperator, a: bigint, b: bigint, bits: number): bigint | undefined {
  switch (operator) {
    case "+":
      return a + b;
    case "-":
      return a - b;
    case "*":
      return a * b;
    case "/":
      return b === 0n ? undefined : a / b;
    case "%":
      return b === 0n ? undefined : a % b;
    case "&":
      return a & b;
    case "|":
      return a | b;
    case "^":
      return a ^ b;
    case "<<":
      return a << (b & BigInt(bits - 1));
    case ">>":
      return a >> (b & BigInt(bits - 1));
    default:
      return unreachable(operator);
  }
}

/** Double rounding is harmless here, since a double has more than twice a float's precision. */
function calculateFloats(operator: ArithmeticOperator, a: number, b: number): number | undefined {
  switch (operator) {
    case "+":
      return a + b;
    case "-":
      return a - b;
    case "*":
      return a * b;
    case "/":
      return a / b;
    default:
      return undefined;
  }
}

export function compare(operator: ComparisonOperator, a: Constant, b: Constant): boolean {
  switch (operator) {
    case "==":
      return a === b;
    case "!=":
      return a !== b;
    case "<":
      return a < b;
    case "<=":
      return a <= b;
    case ">":
      return a > b;
    case ">=":
      return a >= b;
    default:
      return unreachable(operator);
  }
}

/** Whether converting to a type keeps the value exactly. A float never counts as exact in an integer type. */
export function isRepresentable(value: Constant, scalar: ScalarName): boolean {
  const converted = convertScalar(value, scalar);
  if (typeof value === "number") return Object.is(converted, value);
  return (typeof converted === "bigint" || Number.isFinite(converted)) && BigInt(converted) === value;
}
