// The geometric functions, against the specification's limits for float, which are the tighter ones.

import { describe, expect, test } from "vitest";
import { real } from "../../../scripts/math/real.ts";
import { FLOAT, FORMATS, round, ulpError } from "./formats.ts";
import { runBuiltin, signatureOf } from "./run-builtin.ts";
import { seededRandom } from "./samples.ts";

const INF = Number.POSITIVE_INFINITY;
const NAN = Number.NaN;

const dot = (p, q) => p.reduce((sum, x, lane) => sum.plus(real(x).times(q[lane])), real(0));
const length = (p) => dot(p, p).sqrt();
const distance = (p, q) => length(p.map((x, lane) => real(x).minus(q[lane])));
const normalize = (p) => p.map((x) => real(x).over(length(p)));
const cross = (p, q) =>
  p.map((_, lane) => {
    const [next, last] = [(lane + 1) % 3, (lane + 2) % 3];
    return lane === 3 ? real(0) : dot([p[next], -p[last]], [q[last], q[next]]);
  });

/** The worst of `measure` over vectors whose elements are near 2^k, for each k up to `reach` from 0. */
async function worst(name, form, { format, lanes }, reach, reference, measure) {
  const random = seededRandom(4);
  const signature = signatureOf(form, format, lanes);
  const element = (scale) => round(format, (random() < 0.5 ? -scale : scale) * (0.1 + random()));
  const calls = Array.from({ length: 60 }, (_, index) => {
    const scale = 2 ** Math.round(reach * (index / 29.5 - 1));
    return signature.inputs.map(() => Array.from({ length: lanes }, () => element(scale)));
  });
  const results = await runBuiltin(name, signature, calls);
  const errors = calls.flatMap((args, at) =>
    [reference(...args)].flat().map((truth, lane) => measure(results[at].flat()[lane], truth, args)),
  );
  return Math.max(...errors);
}

const instances = FORMATS.flatMap((format) => [1, 2, 3, 4].map((lanes) => ({ format, type: format.name, lanes })));

describe.each(instances)("$lanes of $type", (instance) => {
  const { format, lanes } = instance;
  const inUlp = (result, truth) => ulpError(format, result, truth);
  const inEpsilons = (result, truth, args) => {
    const largest = Math.max(...args.flat(2).map(Math.abs));
    return Math.abs(truth.minus(result).toNumber()) / (largest * largest * 2 ** (1 - format.digits));
  };
  const everywhere = format.maxExponent - 3;

  test("length, distance and normalize hold where the squares overflow or underflow", async () => {
    expect(await worst("length", "S(T)", instance, everywhere, length, inUlp)).toBeLessThan(2.75 + lanes / 2);
    expect(await worst("distance", "S(T, T)", instance, everywhere, distance, inUlp)).toBeLessThan(2.5 + 2 * lanes);
    expect(await worst("normalize", "T(T)", instance, everywhere, normalize, inUlp)).toBeLessThan(2 + lanes);
  });

  test("dot", async () => {
    expect(await worst("dot", "S(T, T)", instance, 3, dot, inEpsilons)).toBeLessThan(2 * lanes - 1);
  });

  if (lanes >= 3) {
    test("cross", async () => {
      expect(await worst("cross", "T(T, T)", instance, 3, cross, inEpsilons)).toBeLessThan(3);
    });
  }

  if (format === FLOAT) {
    test("the fast forms", async () => {
      expect(await worst("fast_length", "S(T)", instance, 50, length, inUlp)).toBeLessThan(8);
      expect(await worst("fast_distance", "S(T, T)", instance, 40, distance, inUlp)).toBeLessThan(8);
      expect(await worst("fast_normalize", "T(T)", instance, 50, normalize, inUlp)).toBeLessThan(8);
    });
  }
});

test.each(FORMATS)("special vectors of $name", async (format) => {
  const vectors = [
    [0, -0, 0],
    [-INF, 5, -format.max],
    [INF, NAN, 1],
    [0, -format.tiny, 0],
  ].map((vector) => [vector]);
  expect((await runBuiltin("normalize", signatureOf("T(T)", format, 3), vectors)).flat()).toEqual([
    [0, -0, 0],
    [-1, 0, -0],
    [NAN, NAN, NAN],
    [0, -1, 0],
  ]);
  expect((await runBuiltin("length", signatureOf("S(T)", format, 3), vectors)).flat()).toEqual([
    0,
    INF,
    NAN,
    format.tiny,
  ]);
});
