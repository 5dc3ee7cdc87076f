// How a launch is laid out as CUDA grids.

import { type Triple, volume } from "../../ir/core/kernel.ts";
import type { Launch } from "../../runtime/device.ts";
import { GPU_TARGET } from "../../target/gpu.ts";
import { TUNING } from "../../target/tuning.ts";
import { type Part, splitLaunch } from "../shared/launch-shape.ts";

/**
 * The local size for a kernel that cannot observe its work-groups. It need not divide the global size, so a
 * handful of shapes serve every launch, and none has partly empty warps except at the grid's edge.
 */
export function chooseBlockSize(globalSize: Triple, multiprocessors: number): Triple {
  const { smallBlockThreads, largeBlockThreads, largeBlocksPerMultiprocessor, tinyLaunchItems } = TUNING;
  const items = volume(globalSize);
  if (items < tinyLaunchItems) return [smallBlockThreads, 1, 1];
  const isLarge = items >= largeBlockThreads * largeBlocksPerMultiprocessor * multiprocessors;
  const threads = isLarge ? largeBlockThreads : smallBlockThreads;
  const cover = (size: number, limit: number): number => Math.min(limit, 2 ** Math.ceil(Math.log2(size)));
  const x = cover(globalSize[0], threads);
  const y = cover(globalSize[1], threads / x);
  return [x, y, cover(globalSize[2], Math.min(threads / (x * y), GPU_TARGET.maxBlockDepth))];
}

/** A padded launch is rounded up to whole blocks. Any other needs a grid for each size of work-group. */
export function gridsOf({ globalSize, localSize }: Launch, isPadded: boolean): Part[] {
  if (!isPadded) return splitLaunch(globalSize, localSize, Number.POSITIVE_INFINITY).flatMap(fitGrid);
  const [x, y, z] = globalSize.map((size, axis) => Math.ceil(size / localSize[axis]));
  return fitGrid({ firstGroup: [0, 0, 0], groupCount: [x, y, z], localSize, groupRun: 1 });
}

/** Splits a part of a launch that exceeds CUDA's limits on the size of a grid. */
function fitGrid(part: Part): Part[] {
  const { maxGridSize } = GPU_TARGET;
  const axis = part.groupCount.findIndex((count, i) => count > maxGridSize[i]);
  if (axis < 0) return [part];
  const changed = ([x, y, z]: Triple, value: number): Triple => [
    axis === 0 ? value : x,
    axis === 1 ? value : y,
    axis === 2 ? value : z,
  ];
  return Array.from({ length: Math.ceil(part.groupCount[axis] / maxGridSize[axis]) }, (_, i) => ({
    ...part,
    firstGroup: changed(part.firstGroup, part.firstGroup[axis] + i * maxGridSize[axis]),
    groupCount: changed(part.groupCount, Math.min(maxGridSize[axis], part.groupCount[axis] - i * maxGridSize[axis])),
  })).flatMap(fitGrid);
}
