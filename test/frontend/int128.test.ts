// Compares every operator and conversion on 128-bit integers with JavaScript's exact arithmetic.

import { expect, test } from "vitest";
import { roundScaled } from "../../src/frontend/evaluate/floats.ts";
import { runKernel } from "../support/run-kernel.ts";
import { TIERS } from "../support/tiers.ts";
import { messages } from "./support.ts";

const MAGNITUDES = [
  0n,
  1n,
  3n,
  63n,
  64n,
  65n,
  127n,
  2n ** 63n,
  2n ** 64n - 1n,
  2n ** 64n,
  2n ** 100n + 2n ** 76n + 1n,
  3n ** 79n,
  2n ** 127n,
];
const VALUES = MAGNITUDES.flatMap((value) => [value, -value]);

const OPERATIONS = {
  "a + b": (a, b) => a + b,
  "a - b": (a, b) => a - b,
  "a * b": (a, b) => a * b,
  "b ? a / b : 0": (a, b) => (b ? a / b : 0n),
  "b ? a % b : 0": (a, b) => (b ? a % b : 0n),
  "(a & b) + 3 * (a | ~b) + 5 * (-a ^ b)": (a, b) => (a & b) + 3n * (a | ~b) + 5n * (-a ^ b),
  "a << b": (a, b) => a << (b & 127n),
  "a >> b": (a, b) => a >> (b & 127n),
  "(a < b) + 2 * (a <= b) + 4 * (a > b) + 8 * (a >= b)": (a, b) => (a < b ? 3n : a > b ? 12n : 10n),
  "(a == b) + 2 * (a != b) + 4 * (a && !b)": (a, b) => (a === b ? 1n : 2n) + (a && !b ? 4n : 0n),
  "(T)(char)a + (T)(uint)b + (T)(long)a": (a, b) => BigInt.asIntN(8, a) + BigInt.asUintN(32, b) + BigInt.asIntN(64, a),
  "(T)(float)(a >> 1)": (a) => BigInt(roundScaled("float", a >> 1n, 0)),
  "(T)(double)(a >> 1)": (a) => BigInt(Number(a >> 1n)),
};

const words = (values) => BigUint64Array.from(values.flatMap((value) => [value, value >> 64n]));

test.each(TIERS.flatMap((tier) => ["__int128", "unsigned long long"].map((type) => [type, tier.name, tier])))(
  "%s on %s",
  async (type, _, tier) => {
    const wrap = (value) => (type === "__int128" ? BigInt.asIntN(128, value) : BigInt.asUintN(128, value));
    const pairs = VALUES.flatMap((a) => VALUES.map((b) => [wrap(a), wrap(b)]));
    const expressions = Object.keys(OPERATIONS);
    const source = `typedef ${type} T;
      kernel void k(global T *out, global const T *in) {
        T a = in[2 * get_global_id(0)], b = in[2 * get_global_id(0) + 1];
        out += ${expressions.length} * get_global_id(0);
        ${expressions.map((expression) => `*out++ = ${expression};`).join("\n")}
      }`;
    const expected = words(pairs.flatMap(([a, b]) => Object.values(OPERATIONS).map((operation) => operation(a, b))));
    const out = new BigUint64Array(expected.length);
    await runKernel(source, { global: pairs.length, args: [out, words(pairs.flat())], tier });
    expect(out).toEqual(expected);
  },
);

test("a float outside the range saturates, as it does for narrower types", async () => {
  const out = new BigUint64Array(16);
  const source = `kernel void k(global long long *out, global double *in) {
    for (int i = 0; i < 4; i++) out[i] = in[i], out[4 + i] = (unsigned long long)in[i];
  }`;
  await runKernel(source, { args: [out, Float64Array.of(1e300, -1e300, Number.NaN, -2.5)] });
  expect(out).toEqual(words([2n ** 127n - 1n, -(2n ** 127n), 0n, -2n, -1n, 0n, 0n, 0n]));
});

test.each([
  "typedef long long pair __attribute__((ext_vector_type(2)));",
  "void f(long long a, ulong2 v) { v = v + a; }",
  "void f(long long a, long2 v) { v = a << v; }",
  "void f(long long a, long2 v) { v = v ? a : a; }",
  "void f(global _Atomic(long long) *a) {}",
  "int f(long long a) { return clz(a); }",
])("there are no vectors, atomics or built-ins of 128 bits: %s", (source) => {
  expect(messages(source)).toEqual([expect.stringMatching(/^error: (?!internal)/)]);
});
