import { expect, test } from "vitest";
import { floats, integers, isFloat, numbers } from "../../src/builtins/types.ts";
import { fromHalf } from "../support/scalars.ts";
import { SCALAR, VECTORISED } from "../support/tiers.ts";
import { mismatches, roundToFloat, roundToInteger, saturate, wrap } from "./evaluate.ts";

const MODES = ["rte", "rtz", "rtp", "rtn"];

/** At and around the powers of two where some type's range or precision ends, with the ties between floats. */
function edgeValues(scalar) {
  const positive = [0n, 1n, 2n, 3n, 65504n, 65519n, 65520n];
  for (const power of [7, 8, 11, 15, 16, 24, 25, 31, 32, 53, 54, 63, 64]) {
    const ties = [11, 24, 53]
      .filter((precision) => power >= precision)
      .map((precision) => 1n << BigInt(power - precision));
    for (const step of [0n, ...ties, ...ties.map((tie) => 3n * tie)]) {
      for (const nudge of [-1n, 0n, 1n]) positive.push((1n << BigInt(power)) + step + nudge);
    }
  }
  if (!isFloat(scalar)) return [...new Set(positive.flatMap((value) => [wrap(value, scalar), wrap(-value, scalar)]))];
  const fractions = [0.25, 0.5, 1.5, 2.5, 127.5, 255.5, 1 + 2 ** -11, 1 + 2 ** -11 + 2 ** -40, 1 + 2 ** -24, 1 / 3];
  const extremes = [
    2 ** -14 - 2 ** -25,
    2 ** -24,
    2 ** -25,
    3 * 2 ** -25,
    2 ** -149,
    2 ** -150,
    5e-324,
    2 ** 128,
    1e300,
  ];
  const magnitudes = [...positive, ...fractions, ...extremes, Infinity].map((value) => roundToFloat(value, scalar));
  return [NaN, ...[...new Set(magnitudes)].flatMap((value) => [value, -value])];
}

function toInteger(value, to, mode, saturates) {
  if (typeof value === "bigint") return saturates ? saturate(value, to) : wrap(value, to);
  if (Number.isNaN(value)) return saturates ? 0n : undefined;
  const rounded = roundToInteger(Math.max(-1e30, Math.min(value, 1e30)), mode);
  return saturates || saturate(rounded, to) === rounded ? saturate(rounded, to) : undefined;
}

function toIntegerChecks(width, modes) {
  return integers.flatMap((to) =>
    modes.flatMap((mode) =>
      ["", "_sat"].map((sat) => ({
        type: to,
        text: `convert_${to}${width}${sat}${mode && `_${mode}`}(a)`,
        expected: (a) => toInteger(a, to, mode || "rtz", sat !== ""),
      })),
    ),
  );
}

function toFloatChecks(width, targets = floats) {
  return targets.flatMap((to) =>
    ["", ...MODES].map((mode) => ({
      type: to,
      text: `convert_${to}${width}${mode && `_${mode}`}(a)`,
      expected: (a) => roundToFloat(a, to, mode || "rte"),
    })),
  );
}

test.each(numbers)("conversions from %s round and saturate as they are named", async (scalar) => {
  const cases = edgeValues(scalar).map((value) => [value]);
  const scalarChecks = [
    ...toIntegerChecks("", isFloat(scalar) ? ["", "rte", "rtp", "rtn"] : [""]),
    ...toFloatChecks(""),
  ];
  expect(await mismatches({ scalar, lanes: 1, cases, checks: scalarChecks, tier: VECTORISED })).toEqual([]);
  const vectorChecks = [...toIntegerChecks("2", ["rtz"]), ...toFloatChecks("2", ["float"])];
  expect(await mismatches({ scalar, lanes: 2, cases, checks: vectorChecks, tier: SCALAR })).toEqual([]);
});

test("every half converts to float and back", async () => {
  const cases = Array.from({ length: 0x10000 }, (_, bits) => [fromHalf(bits)]);
  const checks = [
    { type: "float", text: "convert_float(a)", expected: (a) => a },
    { type: "half", text: "convert_half(convert_float(a))", expected: (a) => a },
  ];
  expect(await mismatches({ scalar: "half", lanes: 1, cases, checks })).toEqual([]);
});
