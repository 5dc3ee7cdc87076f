// Compares Clang's checked arithmetic with exact arithmetic, at the edges of each mix of types.

import { expect, test } from "vitest";
import { runKernel } from "../support/run-kernel.ts";

const BITS = { char: 8, ushort: 16, int: 32, uint: 32, long: 64, ulong: 64, __int128_t: 128, __uint128_t: 128 };
const wrap = (type, value) => (/^(__)?u/.test(type) ? BigInt.asUintN : BigInt.asIntN)(BITS[type], value);
const edges = (type) => {
  const half = 1n << BigInt(BITS[type] - 1);
  return [0n, 1n, 2n, -1n, half, half - 1n, 1n << BigInt(BITS[type] / 2)].map((value) => wrap(type, value));
};
const words = (values) => BigUint64Array.from(values.flatMap((value) => [value, value >> 64n]));

test.each([
  ["int", "int", "int", "s$"],
  ["uint", "uint", "uint", "u$"],
  ["long", "long", "long", "s$l"],
  ["ulong", "ulong", "ulong", "u$l"],
  ["__int128_t", "__int128_t", "__int128_t", "s$ll"],
  ["__uint128_t", "__uint128_t", "__uint128_t", "u$ll"],
  ["char", "ushort", "char", "$"],
  ["uint", "uint", "int", "$"],
  ["int", "uint", "ulong", "$"],
  ["ulong", "ulong", "long", "$"],
  ["__uint128_t", "long", "__int128_t", "$"],
  ["__int128_t", "__int128_t", "uint", "$"],
])("%s and %s into %s", async (A, B, R, pattern) => {
  const pairs = edges(A).flatMap((a) => edges(B).map((b) => [a, b]));
  const calls = ["add", "sub", "mul"].map(
    (name) => `*out++ = __builtin_${pattern.replace("$", name)}_overflow(a, b, &r); *out++ = r;`,
  );
  const source = `kernel void k(global long long *out, global long long *in) {
    ${A} a = in[2 * get_global_id(0)]; ${B} b = in[2 * get_global_id(0) + 1]; ${R} r;
    out += 6 * get_global_id(0);
    ${calls.join("\n")}
  }`;
  const expected = words(
    pairs
      .flatMap(([a, b]) => [a + b, a - b, a * b])
      .flatMap((exact) => [BigInt(wrap(R, exact) !== exact), wrap(R, exact)]),
  );
  const out = new BigUint64Array(expected.length);
  await runKernel(source, { global: pairs.length, args: [out, words(pairs.flat())] });
  expect(out).toEqual(expected);
});

test("addc and subc take and give a carry", async () => {
  const out = new Uint32Array(4);
  const source = `kernel void k(global uint *out, uint x) {
    out[0] = __builtin_addc(x, 0, 1, out + 1);
    out[2] = __builtin_subc(x, 5, 1, out + 3);
  }`;
  await runKernel(source, { args: [out, 0xffffffff] });
  expect([...out]).toEqual([0, 1, 0xfffffff9, 0]);
});
