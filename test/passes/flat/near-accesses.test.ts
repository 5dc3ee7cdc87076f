// Accesses whose lanes are close together become shuffles or windows. They must move the same bytes as gathers and
// scatters would, and touch nothing past the end of a buffer, which here ends with the last element that is accessed.

import { describe, expect, test } from "vitest";
import { AVX2_TARGET, AVX512_TARGET } from "../../../src/target/cpu.ts";
import { runKernel } from "../../support/run-kernel.ts";
import { NATIVE } from "../../support/tiers.ts";
import { interpretedTier } from "./interpreted-device.ts";

const TIERS = [
  interpretedTier("8 lanes", AVX2_TARGET, "vectorised"),
  interpretedTier("16 lanes", AVX512_TARGET, "vectorised"),
  interpretedTier("large buffers", AVX512_TARGET, "vectorised", { smallBuffers: false }),
  NATIVE,
  { name: "native AVX2", device: { ...NATIVE.device, cpuFeatures: "avx2" } },
];
const ARRAYS = { uchar: Uint8Array, ushort: Uint16Array, uint: Uint32Array, ulong: BigUint64Array };
const ITEMS = 64;
const items = Array.from({ length: ITEMS }, (_, item) => item);
const numbered = (type, length, first) =>
  ARRAYS[type].from({ length }, (_, i) =>
    type === "ulong" ? BigInt(first + i) * 0x100000001n : (first + i) * 0x1010101,
  );

/** The expressions mean the same in OpenCL C and in JavaScript. */
async function check(tier, type, indices: string[], isStore: boolean, condition: string) {
  const evaluate = (expression, i) =>
    new Function("i", "min", "max", "abs", `return ${expression}`)(i, Math.min, Math.max, Math.abs) | 0;
  const moves = items
    .filter((i) => evaluate(condition, i))
    .flatMap((i) => indices.map((index, k) => [evaluate(index, i), k * ITEMS + i]));
  // A table is read whole, as far as its index could reach.
  const reached = indices[0].includes("i * i") ? indices.map((index) => evaluate(index, 0)) : moves.map(([at]) => at);
  const near = numbered(type, Math.max(...reached) + 1, 1);
  const rows = numbered(type, ITEMS * indices.length, 77);
  const expected = [near.slice(), rows.slice()];
  for (const [at, row] of moves) {
    if (isStore) expected[0][at] = rows[row];
    else expected[1][row] = near[at];
  }
  const sides = indices.map((index, k) => [`near[(int)(${index})]`, `rows[${k * ITEMS} + i]`]);
  const source = `kernel void k(global ${type} *near, global ${type} *rows) {
    int i = get_global_id(0);
    if (${condition}) { ${sides.map((pair) => `${(isStore ? pair : pair.toReversed()).join(" = ")};`).join(" ")} }
  }`;
  await runKernel(source, { global: ITEMS, local: ITEMS, args: [near, rows], tier });
  expect([near, rows]).toEqual(expected);
}

const fields = (stride, offsets) => offsets.map((offset) => `${stride} * i + ${offset}`);
const CONDITIONS = ["1", "i % 3 != 1 && i > 2 && i < 41"];

describe.each(TIERS)("$name", (tier) => {
  test.each([
    ["uint", fields(3, [0, 1, 2])],
    ["uint", fields(5, [1, 4])],
    ["uint", fields(2, [1])],
    ["uint", fields(15, items.slice(0, 15))],
    ["uint", ["63 - i"]],
    ["uint", ["i ^ 5"]],
    ["uint", ["(i >> 2) * 8 + (i & 3)"]],
    ["ulong", fields(4, [0, 1, 2, 3])],
    ["ulong", fields(3, [2])],
    ["uchar", fields(3, [0, 1, 2])],
    ["uchar", fields(2, [0, 1])],
    ["uchar", fields(5, [0, 1, 2, 3, 4])],
    ["uchar", fields(6, [0, 2, 5])],
    ["uchar", fields(7, [3])],
    ["ushort", fields(3, [0, 1, 2])],
    ["ushort", fields(5, [0, 3])],
  ])("strided %s at %j", async (type, indices) => {
    for (const condition of CONDITIONS)
      for (const isStore of [false, true]) await check(tier, type, indices, isStore, condition);
  });

  test.each([
    ["uint", ["i >> 1"]],
    ["uint", ["i / 3"]],
    ["uint", ["min(i * 7 / 4, 90)"]],
    ["uint", [0, 70, 140].map((row) => `${row} + min(max(i - 3, 0), 39)`)],
    ["uint", [0, 70, 140].map((row) => `${row} + abs(i - 21)`)],
    ["uint", [0, 70, 140].map((row) => `${row} + abs(i + 30) % 53`)],
    ["uint", ["(i * i * 7 + 15) & 15"]],
    ["uchar", ["(i * i * 37 + 255) & 255", "256 + ((i * i * 5 + 63) & 63)"]],
    ["ushort", ["3 + ((i * i * 5 + 31) & 31)"]],
    ["uchar", ["i * 5 / 3"]],
    ["ushort", ["i * 5 / 3"]],
    ["uchar", [0, 1, 2].map((channel) => `(0 | i * 3 / 2) * 3 + ${channel}`)],
  ])("irregular %s at %j", async (type, indices) => {
    for (const condition of CONDITIONS) await check(tier, type, indices, false, condition);
  });
});
