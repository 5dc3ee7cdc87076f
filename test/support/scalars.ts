// OpenCL C's scalar types as typed arrays. A `half` is held as its bits.

import { SCALAR_ARRAYS } from "../../src/ir/core/scalar-arrays.ts";

/** The bits of the significand, and the least exponent of a normal number. */
export const FLOAT_FORMATS = {
  half: { precision: 11, minExponent: -14 },
  float: { precision: 24, minExponent: -126 },
  double: { precision: 53, minExponent: -1022 },
};

export function isScalarName(name: string): boolean {
  return Object.hasOwn(SCALAR_ARRAYS, name);
}

/** Integers wrap and floats round. Elements beyond `values` are zero. */
export function encode(scalar: string, values: readonly (number | bigint | boolean)[], length = values.length) {
  if (values.length > length) throw new Error(`${values.length} values do not fit in ${length} elements`);
  const array = new SCALAR_ARRAYS[scalar](length);
  for (const [index, value] of values.entries()) {
    if (scalar === "long" || scalar === "ulong") array[index] = BigInt(value);
    else if (scalar === "half") array[index] = toHalf(Number(value));
    else if (typeof value === "bigint" && !FLOAT_FORMATS[scalar]) array[index] = Number(BigInt.asIntN(32, value));
    else array[index] = Number(value);
  }
  return array;
}

export function decode(scalar: string, array): (number | bigint)[] {
  return scalar === "half" ? Array.from(array, fromHalf) : Array.from(array);
}

/** The distance between neighbouring floats of this type, around `value`. */
export function ulpAt(scalar: string, value: number): number {
  const { precision, minExponent } = FLOAT_FORMATS[scalar];
  return 2 ** (Math.max(exponentOf(value), minExponent) - precision + 1);
}

function exponentOf(value: number): number {
  const estimate = Math.floor(Math.log2(Math.abs(value)));
  return 2 ** estimate > Math.abs(value) ? estimate - 1 : estimate;
}

export function fromHalf(bits: number): number {
  const sign = bits & 0x8000 ? -1 : 1;
  const exponent = (bits >> 10) & 31;
  const fraction = bits & 1023;
  if (exponent === 31) return fraction === 0 ? sign * Infinity : Number.NaN;
  return exponent === 0 ? sign * fraction * 2 ** -24 : sign * (1024 + fraction) * 2 ** (exponent - 25);
}

/** To nearest, ties to even. */
export function toHalf(value: number): number {
  if (Number.isNaN(value)) return 0x7e00;
  const sign = value < 0 || Object.is(value, -0) ? 0x8000 : 0;
  if (Math.abs(value) >= 65520) return sign | 0x7c00;
  const steps = Math.abs(value) / ulpAt("half", value);
  const rounded = steps % 1 === 0.5 ? 2 * Math.round(steps / 2) : Math.round(steps);
  // The implicit bit of a normal number carries into the exponent's field.
  return sign | (((Math.max(exponentOf(value), -14) + 14) << 10) + rounded);
}

export function bytesOf(view: ArrayBufferView): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}
