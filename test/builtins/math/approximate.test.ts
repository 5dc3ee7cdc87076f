// The functions whose limits are loose, absolute or left to the implementation.

import { describe, expect, test } from "vitest";
import { FLOAT, FORMATS, round } from "./formats.ts";
import { runBuiltin, signatureOf } from "./run-builtin.ts";
import { seededRandom } from "./samples.ts";

const INF = Number.POSITIVE_INFINITY;

/** The worst error over a box of arguments: absolute for results below 1, relative above. */
async function worstError(name, reference, ranges, buildOptions, format = FLOAT) {
  const random = seededRandom(3);
  const calls = Array.from({ length: 500 }, () =>
    ranges.map(([low, high]) => round(format, low + (high - low) * random())),
  );
  const signature = signatureOf(`T(${ranges.map(() => "T").join(", ")})`, format);
  const results = await runBuiltin(name, signature, calls, buildOptions);
  const errors = calls.map((args, at) => {
    const truth = reference(...args);
    return Math.abs(results[at][0] - truth) / Math.max(1, Math.abs(truth));
  });
  return Math.max(...errors);
}

const TURN = [-Math.PI, Math.PI];

describe.each([false, true])("with forbidFma %s", (forbidFma) => {
  test.each([
    ["native_cos", Math.cos, [TURN]],
    ["native_sin", Math.sin, [TURN]],
    ["native_tan", Math.tan, [[-100, 100]]],
    ["native_exp", Math.exp, [[-8, 8]]],
    ["native_exp2", (x) => 2 ** x, [[-126, 127.9]]],
    ["native_exp10", (x) => 10 ** x, [[-3, 3]]],
    ["native_log", Math.log, [[0.001, 100]]],
    ["native_log2", Math.log2, [[0.001, 100]]],
    ["native_log10", Math.log10, [[0.001, 100]]],
    ["native_powr", Math.pow, [[0.1, 4], TURN]],
    ["native_divide", (x, y) => x / y, [TURN, TURN]],
    ["native_recip", (x) => 1 / x, [TURN]],
    ["native_rsqrt", (x) => 1 / Math.sqrt(x), [[0.001, 100]]],
    ["native_sqrt", Math.sqrt, [[0, 100]]],
  ])("%s is within 1e-6", async (name, reference, ranges) => {
    expect(await worstError(name, reference, ranges, { forbidFma })).toBeLessThan(1e-6);
  });

  test.each([
    ["sin", Math.sin, [TURN]],
    ["cos", Math.cos, [TURN]],
    ["pow", Math.pow, [[0.1, 4], TURN]],
    ["powr", Math.pow, [[0.1, 4], TURN]],
  ])("relaxed %s is within 1e-6", async (name, reference, ranges) => {
    const options = "-cl-fast-relaxed-math";
    expect(await worstError(name, reference, ranges, { forbidFma, options })).toBeLessThan(1e-6);
  });
});

test.each([
  ["native_exp", [-INF, -200, 0, 200, INF, Number.NaN], [0, 0, 1, INF, INF, Number.NaN]],
  ["native_log", [-1, 0, 1, INF, Number.NaN], [Number.NaN, -INF, 0, INF, Number.NaN]],
  ["native_cos", [0, 2 ** 100, INF], [1, 1, Number.NaN]],
])("%s keeps its special values", async (name, args, expected) => {
  const results = await runBuiltin(
    name,
    signatureOf("T(T)", FLOAT),
    args.map((x) => [x]),
  );
  expect(results.flat()).toEqual(expected);
});

function smoothstep(low, high, x) {
  const t = Math.min(Math.max((x - low) / (high - low), 0), 1);
  return t * t * (3 - 2 * t);
}

describe.each(FORMATS)("for $name", (format) => {
  const NEGATIVE = [-1, -0.1];
  const POSITIVE = [0, 1];
  test.each([
    ["mad", (a, b, c) => a * b + c, [NEGATIVE, POSITIVE, TURN]],
    ["mix", (x, y, a) => x + (y - x) * a, [NEGATIVE, POSITIVE, POSITIVE]],
    ["smoothstep", smoothstep, [NEGATIVE, POSITIVE, [-1.5, 1.5]]],
  ])("%s is within a few roundings", async (name, reference, ranges) => {
    expect(await worstError(name, reference, ranges, {}, format)).toBeLessThan(2 ** (3 - format.digits));
  });
});
