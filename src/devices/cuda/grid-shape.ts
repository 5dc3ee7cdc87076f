// How a launch is laid out as CUDA grids.

import { type Triple, volume } from "../../ir/core/kernel.ts";
import type { SpareGroups } from "../../passes/gpu/choose-coarsening.ts";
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

/** One CUDA grid, which covers a launch or a part of it. */
export interface GridShape {
  readonly part: Part;
  /** It is rounded up to whole blocks, and so extends past the global size. */
  readonly isPadded: boolean;
}

/** A launch that may not be padded needs a grid for each size of work-group. */
export function gridsOf(launch: Launch, mayPad: boolean): GridShape[] {
  const whole = wholeGrid(launch);
  const isPadded = mayPad && whole.isPadded;
  const parts = isPadded ? [whole.part] : splitLaunch(launch.globalSize, launch.localSize);
  return parts.flatMap(fitGrid).map((part) => ({ part, isPadded }));
}

/** The launch's only grid, if it needs just one and its ids fit in 31 bits. This is cheaper than `gridsOf`. */
export function singleGridOf(launch: Launch, mayPad: boolean): GridShape | undefined {
  const whole = wholeGrid(launch);
  for (let axis = 0; axis < 3; axis++) {
    if (whole.part.groupCount[axis] > GPU_TARGET.maxGridSize[axis]) return undefined;
    if (launch.globalSize[axis] + Number(launch.globalOffset[axis]) >= 2 ** 31) return undefined;
  }
  return whole.isPadded && !mayPad ? undefined : whole;
}

function wholeGrid({ globalSize: [x, y, z], localSize }: Launch): GridShape {
  const groupCount: Triple = [Math.ceil(x / localSize[0]), Math.ceil(y / localSize[1]), Math.ceil(z / localSize[2])];
  const isPadded = x % localSize[0] !== 0 || y % localSize[1] !== 0 || z % localSize[2] !== 0;
  return { part: { firstGroup: [0, 0, 0], groupCount, localSize, groupRun: 1 }, isPadded };
}

/** Undefined unless the GPU would be full even if each block ran several work-groups. */
export function findSpareAxes(
  { groupCount, localSize }: Part,
  multiprocessors: number,
): SpareGroups["axes"] | undefined {
  const { maxGroupsPerBlock, coarsenedThreadsPerMultiprocessor, minRaggedGroups } = TUNING;
  const threads = (volume(groupCount) * volume(localSize)) / maxGroupsPerBlock;
  if (threads < coarsenedThreadsPerMultiprocessor * multiprocessors) return undefined;
  return [groupCount[0], groupCount[1]].map((count) =>
    count % maxGroupsPerBlock === 0 ? "multiple" : count >= minRaggedGroups ? "ragged" : "few",
  );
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
