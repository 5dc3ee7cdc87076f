import { expect, test } from "vitest";
import { bitsOf, integerOfBits, integerRange, integers, isSigned } from "../../src/builtins/types.ts";
import { SCALAR, VECTORISED } from "../support/tiers.ts";
import { ascending, mismatches, saturate, tuples, wrap } from "./evaluate.ts";

function edgeValues(scalar) {
  const { lowest, highest } = integerRange(scalar);
  const root = 1n << BigInt(bitsOf(scalar) / 2);
  const values = [
    0n,
    1n,
    2n,
    -1n,
    -2n,
    lowest,
    lowest + 1n,
    highest - 1n,
    highest,
    highest / 2n + 1n,
    root,
    -root / 2n,
  ];
  return [...new Set([...values, 0x9e3779b97f4a7c15n].map((value) => wrap(value, scalar)))];
}

function checksFor(scalar) {
  const size = bitsOf(scalar);
  const bits = BigInt(size);
  const unsigned = integerOfBits(size, false);
  const binary = (x) => wrap(x, unsigned).toString(2).padStart(size, "0");
  const magnitude = (x) => (x < 0n ? -x : x);
  const rotated = (x, by) => (wrap(x, unsigned) * ((1n << bits) + 1n)) >> (bits - (by & (bits - 1n)));
  const same = {
    "add_sat(a, b)": (a, b) => saturate(a + b, scalar),
    "sub_sat(a, b)": (a, b) => saturate(a - b, scalar),
    "mad_sat(a, b, c)": (a, b, c) => saturate(a * b + c, scalar),
    "hadd(a, b)": (a, b) => (a + b) >> 1n,
    "rhadd(a, b)": (a, b) => (a + b + 1n) >> 1n,
    "min(a, b)": (a, b) => ascending(a, b)[0],
    "max(a, b)": (a, b) => ascending(a, b)[1],
    "clamp(a, b, c)": (a, b, c) => (b > c ? undefined : ascending(a, b, c)[1]),
    "clz(a)": (a) => BigInt(/^0*/.exec(binary(a))[0].length),
    "ctz(a)": (a) => BigInt(/0*$/.exec(binary(a))[0].length),
    "popcount(a)": (a) => BigInt(binary(a).replaceAll("0", "").length),
    "rotate(a, b)": (a, b) => wrap(rotated(a, b), scalar),
    "mul_hi(a, b)": (a, b) => (a * b) >> bits,
    "mad_hi(a, b, c)": (a, b, c) => wrap(((a * b) >> bits) + c, scalar),
    "bitselect(a, b, c)": (a, b, c) => (a & ~c) | (b & c),
  };
  const upsample = {
    type: integerOfBits(2 * size, isSigned(scalar)),
    text: "upsample(a, abs(b))",
    expected: (a, b) => (a << bits) | magnitude(b),
  };
  return [
    ...Object.entries(same).map(([text, expected]) => ({ type: scalar, text, expected })),
    { type: unsigned, text: "abs(a)", expected: magnitude },
    { type: unsigned, text: "abs_diff(a, b)", expected: (a, b) => magnitude(a - b) },
    ...(size < 64 ? [upsample] : []),
  ];
}

test.each(integers)("the integer functions are exact on the edges of %s", async (scalar) => {
  const setup = { scalar, cases: tuples(edgeValues(scalar), 3), checks: checksFor(scalar) };
  expect(await mismatches({ ...setup, lanes: 1, tier: VECTORISED })).toEqual([]);
  expect(await mismatches({ ...setup, lanes: 3, tier: SCALAR })).toEqual([]);
});
