// Patterns in machine-form IR that more than one CPU back end selects a better instruction for.

import { NULL_PAGE_BYTES } from "../ir/core/launch-block.ts";
import { integerValue, isAllOnes, sameValue, type Value } from "../ir/core/module.ts";

export interface Displaced {
  readonly base: Value;
  readonly offsetBytes: number;
}

/**
 * Splits an address into a base and a constant that the hardware may add without wrapping. The
 * sum could only wrap to an address below the constant, and those are in the null page.
 */
export function splitAddress(address: Value): Displaced {
  let base = address;
  let offsetBytes = 0;
  for (let step = splitSum(base); step; step = splitSum(base)) {
    if (step.offsetBytes < 0 || offsetBytes + step.offsetBytes >= NULL_PAGE_BYTES) break;
    base = step.base;
    offsetBytes += step.offsetBytes;
  }
  return { base, offsetBytes };
}

/** Matches `base + constant`. */
export function splitSum(value: Value): Displaced | undefined {
  if (value.op !== "add") return undefined;
  const [a, b] = value.args;
  const addend = integerValue(b) ?? integerValue(a);
  return addend === undefined ? undefined : { base: b.op === "const" ? a : b, offsetBytes: Number(addend) };
}

/** The `x` of `x ^ -1`. */
export function complemented(value: Value): Value | undefined {
  if (value.op !== "xor") return undefined;
  const [a, b] = value.args;
  return isAllOnes(b) ? a : isAllOnes(a) ? b : undefined;
}

export function isZeroBits(value: Value): boolean {
  return value.op === "const" && (value.attr === 0n || Object.is(value.attr, 0));
}

/** Matches `a < b ? a : b` as "min" and `a > b ? a : b` as "max". With a NaN or two zeros, both give `b`. */
export function matchMinMax(select: Value): { kind: "min" | "max"; a: Value; b: Value } | undefined {
  const [condition, a, b] = select.args;
  if (condition.op !== "flt") return undefined;
  const [less, greater] = condition.args;
  if (sameValue(less, a) && sameValue(greater, b)) return { kind: "min", a, b };
  if (sameValue(less, b) && sameValue(greater, a)) return { kind: "max", a, b };
  return undefined;
}

/** Matches a 64-bit product of two 32-bit values that were extended in the same way. */
export function matchExtendedProduct({ type, args: [a, b] }: Value): { signed: boolean; factors: Value[] } | undefined {
  if (type.bits !== 64 || (a.op !== "sext" && a.op !== "zext") || b.op !== a.op) return undefined;
  const factors = [a.args[0], b.args[0]];
  return factors.every((factor) => factor.type.bits === 32) ? { signed: a.op === "sext", factors } : undefined;
}

/** A constant count modulo the width, negated if `sign` is -1. */
export function shiftCount(count: Value, sign: bigint): number {
  return Number((sign * (integerValue(count) ?? 0n)) & BigInt(count.type.bits - 1));
}

/** Whether dividing by `divisor` is sure to be defined in hardware. */
export function isSafeDivisor(divisor: Value): boolean {
  const value = integerValue(divisor);
  return value !== undefined && value !== 0n && value !== -1n;
}
