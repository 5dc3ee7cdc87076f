// Chooses how to tile a work-group with gangs of a given size, by trying every box and counting the gangs that it needs.

import type { Triple } from "../../ir/core/kernel.ts";
import { runExtent, type Tiling, tileCount } from "../../ir/workgroup/tiling.ts";
import { TUNING } from "../../target/tuning.ts";

export interface TilingNeeds {
  readonly localSize: Triple | undefined;
  readonly groupRun: number;
  /** The kernel has barriers, so each gang needs a frame of its own. */
  readonly suspends: boolean;
  /** Undefined unless the kernel has sub-group operations. */
  readonly subGroupSize: number | undefined;
  /** Nothing is shared within a group, so the work-items of several may run in any order. */
  readonly mayMixGroups: boolean;
}

export function scalarTiling({ localSize, subGroupSize }: TilingNeeds): Tiling {
  const common = { items: 1, lanes: 1, groupRun: 1, localSize };
  return subGroupSize ? { ...common, kind: "linear" } : { ...common, kind: "box", tile: [1, 1, 1] };
}

/** `maxWidth` bounds a box along x, when the local size is known. */
export function gangTiling(needs: TilingNeeds, items: number, lanes: number, maxWidth: number): Tiling {
  const { localSize, groupRun } = needs;
  const common = { items, lanes, groupRun, localSize };
  if (!localSize) {
    // Rows may be short, and a frame for each row would exceed the scratch memory that `CpuKernel` asks for.
    return needs.suspends || needs.subGroupSize
      ? { ...common, kind: "linear" }
      : { ...common, kind: "box", tile: [items, 1, 1] };
  }
  const extent = runExtent(localSize, groupRun);
  let best: Triple | undefined;
  let bestCost = Number.POSITIVE_INFINITY;
  for (let x = Math.min(items, maxWidth); x >= 1; x /= 2) {
    for (let y = items / x; y >= 1; y /= 2) {
      const tile: Triple = [x, y, items / x / y];
      if (needs.subGroupSize && !keepsSubGroups(tile, extent, needs.subGroupSize)) continue;
      const cost = tileCount(tile, extent) * (x < lanes && x < extent[0] ? TUNING.narrowTilePenalty : 1);
      if (cost < bestCost) [best, bestCost] = [tile, cost];
    }
  }
  return best ? { ...common, kind: "box", tile: best } : { ...common, kind: "linear" };
}

/** Whether each aligned run of lanes is one sub-group. */
function keepsSubGroups(tile: Triple, extent: Triple, subGroupSize: number): boolean {
  const isOneRow = extent[1] * extent[2] === 1;
  return tile[0] >= subGroupSize && (isOneRow || extent[0] % subGroupSize === 0);
}
