import { expect, test } from "vitest";
import { chooseBlockSize, gridsOf, singleGridOf } from "../../src/devices/cuda/grid-shape.ts";

test("a solver whose square launch shrinks to nothing needs two shapes of block", () => {
  const shapes = Array.from({ length: 2000 }, (_, i) => chooseBlockSize([i + 1, i + 1, 1], 132).join());
  expect([...new Set(shapes)]).toEqual(["64,1,1", "256,1,1"]);
});

test("a block takes its threads from the axes that have them, within the limit on depth", () => {
  expect(chooseBlockSize([3, 1_000_003, 1], 132)).toEqual([4, 64, 1]);
  expect(chooseBlockSize([1, 1, 1_000_003], 132)).toEqual([1, 1, 64]);
});

test("a padded launch is one grid, where an exact one has an edge along each axis", () => {
  const launch = { globalSize: [100, 9, 1], localSize: [64, 4, 1], globalOffset: [0n, 0n, 0n] };
  expect(gridsOf(launch, true).map(({ part }) => part.groupCount)).toEqual([[2, 3, 1]]);
  expect(gridsOf(launch, false)).toHaveLength(4);
  expect([singleGridOf(launch, true), singleGridOf(launch, false)]).toEqual([gridsOf(launch, true)[0], undefined]);
});
