// The tiering policy, which is pure.

import { describe, expect, test } from "vitest";
import { fasterCode, isScalarTurn } from "../../src/devices/jit/autotune.ts";
import { implies } from "../../src/devices/jit/launch-facts.ts";
import { firstVariant, nextVariant, rankVariants, thresholdNanoseconds } from "../../src/devices/jit/tiering.ts";

const flags = { uniformGroups: true, smallIds: true, noOffset: true, distinctBuffers: true };
const facts = (size, more = {}) => ({ localSize: size && [size, 1, 1], groupRun: 1, ...flags, args: [], ...more });
const variant = (key, more = {}) => ({
  key: { integers: [], isScalar: false, ...key },
  compileNanoseconds: 0,
  ...more,
});
const profile = (more = {}) => ({ facts: facts(64), steadyIntegers: [], specialisations: 0, ...more });

/** The keys that a row of launches waits for. */
function waitsOf(launches) {
  const keys = [];
  for (const each of launches) {
    if (!keys.some((key) => implies(each, key.facts))) keys.push(firstVariant(keys, each).key);
    expect(keys.some((key) => implies(each, key.facts))).toBe(true);
  }
  return keys.map((key) => key.facts);
}

describe("a launch that no variant can run", () => {
  test("gets code for its own facts, if it is the first", () => {
    expect(waitsOf([facts(64), facts(64)])).toEqual([facts(64)]);
  });

  test("leaves jamming a pair of groups to a later step", () => {
    const pair = facts(1, { groupRun: 2 });
    expect(waitsOf([pair])).toEqual([facts(1)]);
    expect(nextVariant(variant({ facts: facts(1) }), profile({ facts: pair }), 1).key.facts).toEqual(pair);
  });

  test("gets general code once the local size has changed", () => {
    const sizes = Array.from({ length: 200 }, (_, size) => facts(size + 2, { groupRun: size < 16 ? 2 : 1 }));
    expect(waitsOf(sizes)).toEqual([sizes[0], facts(undefined)]);
  });

  test("keeps what has not changed", () => {
    const overlapping = facts(64, { distinctBuffers: false });
    expect(waitsOf([facts(64), overlapping, facts(64)])).toEqual([facts(64), overlapping]);
  });

  test("gets code for its image format, until there have been many", () => {
    const image = (channelOrder) => facts(64, { args: [{ kind: "image", channelOrder, channelDataType: 1 }] });
    const waits = waitsOf(Array.from({ length: 50 }, (_, order) => image(order)));
    expect(waits.slice(0, 3)).toEqual([image(0), image(1), image(2)]);
    expect([waits.length, waits.at(-1).args]).toEqual([13, [{ kind: "unknown" }]]);
  });
});

describe("a shape that has run for long", () => {
  const exact = variant({ facts: facts(64) });
  const steady = profile({ steadyIntegers: [7, undefined] });

  test("leaves baseline code first, and assumes no argument in doing so", () => {
    const next = nextVariant(variant({ facts: facts(undefined) }, { isBaseline: true }), steady, 1);
    expect(next).toEqual({ key: exact.key, reason: "optimise" });
  });

  test("is specialised for its own facts and its steady arguments at once", () => {
    const { key } = nextVariant(variant({ facts: facts(undefined) }), steady, 1);
    expect(key).toEqual({ facts: facts(64), integers: [7, undefined], isScalar: false });
    expect(nextVariant({ key }, steady, 2)).toBeUndefined();
  });

  test("stops following an argument that keeps settling on new values", () => {
    expect(nextVariant(exact, { ...steady, specialisations: 3 }, 4)).toBeUndefined();
  });

  test("tries scalar code once it has code for its own facts, only once, and keeps to it if it wins", () => {
    const simd = { ...exact, mayLoseToScalar: true };
    expect(nextVariant({ ...simd, key: { ...simd.key, facts: facts(undefined) } }, steady, 1).reason).toBe(
      "specialise",
    );
    expect(nextVariant(simd, steady, 1)).toEqual({ key: { ...exact.key, isScalar: true }, reason: "autotune" });
    expect(nextVariant(simd, profile({ faster: "simd" }), 2)).toBeUndefined();
    expect(nextVariant(simd, { ...steady, faster: "scalar" }, 2).key.isScalar).toBe(true);
  });

  test("gets only optimised code for baseline code, once the kernel has many variants", () => {
    const general = variant({ facts: facts(undefined) });
    expect(nextVariant(general, steady, 100)).toBeUndefined();
    expect(nextVariant({ ...general, isBaseline: true }, steady, 100).key).toEqual(general.key);
  });

  test("must have run for longer if the kernel is slow to compile", () => {
    const [small, large] = [1e6, 1e9].map((compileNanoseconds) =>
      thresholdNanoseconds(variant({ facts: facts() }, { compileNanoseconds })),
    );
    expect([small, large]).toEqual([10e6, 0.5e9]);
    expect(thresholdNanoseconds(variant({ facts: facts(64) }, { compileNanoseconds: 1e9 }))).toBe(2e9);
  });
});

test("variants are ranked by tier, by kind and then by what they assume", () => {
  const make = (key, isBaseline = false) => variant(key, { isBaseline });
  const baseline = make({ facts: facts(64) }, true);
  const [general, exact, other] = [undefined, 64, 32].map((size) => make({ facts: facts(size) }));
  const specialised = make({ facts: facts(64), integers: [7] });
  const scalar = make({ facts: facts(64), isScalar: true });
  const all = [baseline, exact, scalar, other, specialised, general];
  expect(rankVariants(all, profile())).toEqual([specialised, exact, general, scalar, baseline]);
  expect(rankVariants(all, profile({ faster: "scalar" }))[0]).toBe(scalar);
});

describe("autotuning", () => {
  test.each([
    ["far slower scalar code is dropped at once", [5], "simd"],
    ["slower scalar code gets a second turn", [2, 2], "simd"],
    ["far faster scalar code must be so four times", [0.3, 0.3, 0.3, 0.3], "scalar"],
    ["one preempted turn decides nothing", [0.01, 1.2, 1.2, 1.2, 1.2, 1.2, 1.2, 1.2, 1.2], "simd"],
    ["a small gain takes every turn", Array(9).fill(0.8), "scalar"],
  ])("%s", (_, ratios, faster) => {
    const verdicts = ratios.map((_, index) => fasterCode(Array(index + 1).fill(1), ratios));
    expect(verdicts).toEqual([...ratios.slice(1).map(() => undefined), faster]);
  });

  test("gives each kind of code both odd and even turns", () => {
    expect([0, 1, 2, 3, 4].map(isScalarTurn)).toEqual([false, true, true, false, false]);
  });
});
