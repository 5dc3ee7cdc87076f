// Replaces division by a constant with multiplication by its scaled reciprocal, after Granlund and
// Montgomery. SIMD units have no integer division, and scalar division is slow.
// Needs: small integers widened. Run it after `narrowIntegers`, which cannot narrow what it emits.
// Gives: no division or remainder by a constant.
// Keeps: the control-flow graph, and machine form.

import type { Builder } from "../../ir/core/builder.ts";
import { constant, type Func, integerValue, type Value } from "../../ir/core/module.ts";
import { rewriteInsts } from "../../ir/core/rewrite.ts";
import { bitLength, exactLog2 } from "./fold/evaluate.ts";
import { Ranges } from "./fold/ranges.ts";

export function divideByConstants(fn: Func): void {
  const ranges = new Ranges();
  rewriteInsts(fn, (inst, build) => {
    const isSigned = inst.op === "sdiv" || inst.op === "srem";
    if (!isSigned && inst.op !== "udiv" && inst.op !== "urem") return inst;
    const [dividend] = inst.args;
    const divisor = integerValue(inst.args[1]);
    if (divisor === undefined || divisor === 0n || inst.type.bits < 32) return inst;

    const quotient = isSigned
      ? divideSigned(dividend, divisor, build)
      : divideUnsigned(dividend, BigInt.asUintN(inst.type.bits, divisor), ranges, build);
    if (inst.op === "sdiv" || inst.op === "udiv") return quotient;
    return build.op("sub", dividend, build.op("mul", quotient, divisor));
  });
}

/**
 * The least shift, from `minShift` up, for which floor(x * factor / 2^shift) equals floor(x / divisor) for
 * all x up to `max`. That holds when the factor's rounding error times `max` is below 2^shift.
 */
function findReciprocal(divisor: bigint, max: bigint, minShift: number): { factor: bigint; shift: number } {
  for (let shift = minShift; ; shift++) {
    const scale = 1n << BigInt(shift);
    const factor = (scale + divisor - 1n) / divisor;
    if ((factor * divisor - scale) * max < scale) return { factor, shift };
  }
}

function divideUnsigned(dividend: Value, divisor: bigint, ranges: Ranges, build: Builder): Value {
  const { bits } = dividend.type;
  const exponent = exactLog2(divisor, bits);
  if (exponent !== undefined) return build.op("lshr", dividend, exponent);

  const range = ranges.of(dividend);
  const max = range.min >= 0 ? BigInt(range.max) : (1n << BigInt(bits)) - 1n;
  const small = findReciprocal(divisor, max, 0);
  if (bitLength(max) + small.factor.toString(2).length <= bits && small.shift < bits) {
    return build.op("lshr", build.op("mul", dividend, small.factor), small.shift);
  }

  const { factor, shift } = findReciprocal(divisor, max, bits);
  const high = build.op("umulhi", dividend, factor);
  if (factor >> BigInt(bits) === 0n) return build.op("lshr", high, shift - bits);
  // The factor is one bit wider than the type. Add the dividend for its top bit, halving first to avoid overflow.
  const halfSum = build.op("add", build.op("lshr", build.op("sub", dividend, high), 1), high);
  return build.op("lshr", halfSum, shift - bits - 1);
}

function divideSigned(dividend: Value, divisor: bigint, build: Builder): Value {
  const { type } = dividend;
  const { bits } = type;
  const magnitude = divisor < 0n ? -divisor : divisor;
  const sign = build.op("ashr", dividend, bits - 1);
  const exponent = exactLog2(magnitude, bits);
  let quotient: Value;
  if (exponent === undefined) {
    const { factor, shift } = findReciprocal(magnitude, 1n << BigInt(bits - 1), bits);
    const high = build.op("smulhi", dividend, factor);
    // `smulhi` reads a factor with its top bit set as negative. Adding the dividend corrects for that.
    const scaled = factor >> BigInt(bits - 1) === 0n ? high : build.op("add", high, dividend);
    quotient = build.op("sub", build.op("ashr", scaled, shift - bits), sign);
  } else {
    quotient = build.op("ashr", build.op("add", dividend, build.op("and", sign, magnitude - 1n)), exponent);
  }
  return divisor < 0n ? build.op("sub", constant(type, 0), quotient) : quotient;
}
