// Local sizes, and the parts of a launch.

import fc from "fast-check";
import { expect, test } from "vitest";
import { chooseLocalSize, formRuns, splitLaunch } from "../../src/devices/shared/launch-shape.ts";
import { volume } from "../../src/ir/core/kernel.ts";

const sizes = (x, rest) => fc.tuple(...[x, rest, rest].map((max) => fc.integer({ min: 1, max })));
const threads = fc.integer({ min: 1, max: 64 });

test("a chosen local size divides the global size", () => {
  fc.assert(
    fc.property(sizes(100_000, 50), threads, (global, count) => {
      const local = chooseLocalSize(global, count);
      expect(global.map((size, axis) => size % local[axis])).toEqual([0, 0, 0]);
      expect(volume(local)).toBeLessThanOrEqual(256);
    }),
  );
});

test.each([
  [[2 ** 20, 1, 1], 8, [256, 1, 1]],
  [[1_000_000, 1, 1], 8, [160, 1, 1]],
  [[1024, 1, 1], 8, [32, 1, 1]],
  [[4, 4096, 1], 2, [4, 64, 1]],
  [[8, 1, 1], 8, [1, 1, 1]],
])("%j on %i threads gets groups of %j", (global, count, local) => {
  expect(chooseLocalSize(global, count)).toEqual(local);
});

test("the parts of a launch hold every work-item once, in whole runs", () => {
  fc.assert(
    fc.property(sizes(3000, 7), sizes(9, 3), threads, (global, local, count) => {
      const visits = new Uint8Array(volume(global));
      for (const { firstGroup, groupCount, localSize, groupRun } of formRuns(splitLaunch(global, local), count)) {
        expect(groupCount[0] % groupRun).toBe(0);
        const [xs, ys, zs] = [0, 1, 2].map((axis) =>
          Array.from({ length: groupCount[axis] * localSize[axis] }, (_, at) => firstGroup[axis] * local[axis] + at),
        );
        for (const z of zs) for (const y of ys) for (const x of xs) visits[x + global[0] * (y + global[1] * z)]++;
      }
      expect(visits.every((times) => times === 1)).toBe(true);
    }),
  );
});

test("a prime number of single work-items still runs mostly in gangs, but a few each get a thread", () => {
  const runsOf = (items, count) =>
    formRuns(splitLaunch([items, 1, 1], [1, 1, 1]), count).map((part) => [part.groupCount[0], part.groupRun]);
  expect(runsOf(1_000_003, 2)).toEqual([
    [1_000_000, 32],
    [3, 1],
  ]);
  expect(runsOf(8, 8)).toEqual([[8, 1]]);
});
