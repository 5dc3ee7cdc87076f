// The three floating-point formats: their values, rounding to them, and errors in their last place.

import { Real, real } from "../../../scripts/math/real.ts";
import { fromHalf, toHalf } from "../../support/scalars.ts";

export type Format = ReturnType<typeof format>;

function format(name: "half" | "float" | "double", digits: number, maxExponent: number) {
  const minExponent = 1 - maxExponent;
  const max = (2 - 2 ** (1 - digits)) * 2 ** maxExponent;
  return { name, digits, minExponent, maxExponent, max, tiny: 2 ** minExponent * 2 ** (1 - digits) };
}

export const HALF = format("half", 11, 15);
export const FLOAT = format("float", 24, 127);
const DOUBLE = format("double", 53, 1023);
export const FORMATS = [HALF, FLOAT, DOUBLE];

export const isNegative = (x: number) => x < 0 || Object.is(x, -0);
export const copysign = (x: number, sign: number) => (isNegative(sign) ? -Math.abs(x) : Math.abs(x));

/** The exponent of the last place of a number whose leading bit has this one. */
export function lastPlace(format: Format, magnitude: number) {
  return Math.max(magnitude, format.minExponent) + 1 - format.digits;
}

/** mantissa * 2^exponent, to the nearest value of the format, ties to even. */
export function roundExact(format: Format, mantissa: bigint, exponent: number): number {
  if (mantissa === 0n) return 0;
  if (mantissa < 0n) return -roundExact(format, -mantissa, exponent);
  const place = lastPlace(format, mantissa.toString(2).length - 1 + exponent);
  if (place - exponent > 10_000) return 0;
  const shift = BigInt(place - exponent);
  const kept = mantissa >> shift;
  const excess = shift > 0n ? 2n * (mantissa - (kept << shift)) - (1n << shift) : -1n;
  const value = new Real(excess > 0n || (excess === 0n && kept & 1n) ? kept + 1n : kept, place).toNumber();
  return value > format.max ? Number.POSITIVE_INFINITY : value;
}

export function round(format: Format, value: number | Real): number {
  if (typeof value === "number" && (value === 0 || !Number.isFinite(value))) return value;
  const { mantissa, exponent } = real(value);
  return roundExact(format, mantissa, exponent);
}

/**
 * How far a result is from the truth, in units in the last place. Where the truth is a number and not a
 * Real, the specification prescribes it, and nothing else will do.
 */
export function ulpError(format: Format, result: number, truth: number | Real): number {
  const nearest = round(format, truth);
  if (typeof truth === "number") return Object.is(result, nearest) ? 0 : Number.POSITIVE_INFINITY;
  if (result === nearest && !Number.isFinite(result)) return 0;
  if (Number.isNaN(result) || (truth.sign !== 0 && isNegative(result) !== truth.sign < 0)) {
    return Number.POSITIVE_INFINITY;
  }
  const value = Number.isFinite(result) ? real(result) : real(Math.sign(result)).scaled(format.maxExponent + 1);
  return value.minus(truth).abs().scaled(-lastPlace(format, truth.magnitude)).toNumber();
}

const ARRAYS = {
  half: Uint16Array,
  float: Float32Array,
  double: Float64Array,
  int: Int32Array,
  ushort: Uint16Array,
  uint: Uint32Array,
};

/** Values of a type, which must hold them exactly, as the contents of a buffer. */
export function encode(type: string, values: readonly number[]) {
  if (type === "ulong") return BigUint64Array.from(values, (value) => BigInt(value));
  return ARRAYS[type].from(type === "half" ? values.map(toHalf) : values);
}

export function decode(type: string, buffer): number[] {
  return Array.from(buffer, type === "half" ? fromHalf : Number);
}
