// Constant folding of the built-ins whose results are exact.

import type { Fold } from "./table.ts";
import { bitsOf } from "./types.ts";

/** Works on the first argument's binary digits, most significant first. `count` is the second argument. */
function onDigits(compute: (digits: string, count: number) => number | string): Fold {
  return ([value, count = 0n], scalar) => {
    const bits = bitsOf(scalar);
    const digits = BigInt.asUintN(bits, BigInt(value)).toString(2).padStart(bits, "0");
    const result = compute(digits, Number(BigInt(count) & BigInt(bits - 1)));
    return BigInt(typeof result === "number" ? result : `0b${result}`);
  };
}

const ones = (digits: string): number => digits.replaceAll("0", "").length;

export const leadingZeros = onDigits((digits) => digits.search(/1|$/));
export const trailingZeros = onDigits((digits) => digits.length - 1 - digits.lastIndexOf("1"));
export const redundantSignBits = onDigits((digits) => digits.search(digits[0] === "0" ? /1|$/ : /0|$/) - 1);
export const firstSetBit = onDigits((digits) => (ones(digits) > 0 ? digits.length - digits.lastIndexOf("1") : 0));
export const popcount = onDigits(ones);
export const parity = onDigits((digits) => ones(digits) % 2);
export const reverseBits = onDigits((digits) => [...digits].reverse().join(""));
export const reverseBytes = onDigits((digits) => (digits.match(/.{8}/g) ?? []).reverse().join(""));
export const rotateLeft = onDigits((digits, count) => digits.slice(count) + digits.slice(0, count));
export const rotateRight = onDigits((digits, count) => digits.slice(-count) + digits.slice(0, -count));

export const abs: Fold = ([x]) => (typeof x === "number" ? Math.abs(x) : x < 0n ? -x : x);
export const min: Fold = (args) => args[Number(args[1] < args[0])];
export const max: Fold = (args) => args[Number(args[0] < args[1])];
export const fmin: Fold = ([x, y]) => (x <= y || Number.isNaN(y) ? x : y);
export const fmax: Fold = ([x, y]) => (y <= x || Number.isNaN(y) ? x : y);

export function onFloat(compute: (x: number) => number | boolean): Fold {
  return ([x]) => {
    const result = compute(Number(x));
    return typeof result === "boolean" ? BigInt(result) : result;
  };
}

const isNegative = (x: unknown): boolean => Number(x) < 0 || Object.is(x, -0);

// A constant NaN does not record its sign, so these two decline one.
export const signbit: Fold = ([x]) => (Number.isNaN(x) ? undefined : BigInt(isNegative(x)));
export const copysign: Fold = ([x, y]) =>
  Number.isNaN(x) || Number.isNaN(y) ? undefined : Math.abs(Number(x)) * (isNegative(y) ? -1 : 1);
