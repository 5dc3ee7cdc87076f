// How a work-group is cut into gangs. Scalar code is the case of a gang of one work-item.

import type { Triple } from "../../ir/core/kernel.ts";
import { TUNING } from "../../target/tuning.ts";

export type Tiling = {
  /** The work-items in a gang: a power of two. */
  readonly items: number;
  /** Of one of the gang's vectors; 1 in scalar code. */
  readonly lanes: number;
  /** Of the groups that run as one, side by side along x. */
  readonly groupRun: number;
  /** The size of one group, when it is known. */
  readonly localSize: Triple | undefined;
} /** Each gang is a box of work-items. Ids are then affine, and accesses along x contiguous. */ & (
  | { readonly kind: "box"; readonly tile: Triple }
  /** Each gang is a run of linear local ids. It wastes the fewest lanes, but ids need division. */
  | { readonly kind: "linear" }
);

export interface TilingNeeds {
  readonly localSize: Triple | undefined;
  readonly groupRun: number;
  /** Work-items wait for each other, so each gang needs a frame of its own. */
  readonly suspends: boolean;
  /** If the kernel has sub-group operations. */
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
    // Rows may be short, and a frame for each would exceed the scratch memory promised.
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

export function runExtent(localSize: Triple, groupRun: number): Triple {
  return [localSize[0] * groupRun, localSize[1], localSize[2]];
}

/** In one run of groups, when the local size is known. */
export function gangCount(tiling: Tiling): number | undefined {
  if (!tiling.localSize) return undefined;
  const extent = runExtent(tiling.localSize, tiling.groupRun);
  return tiling.kind === "box"
    ? tileCount(tiling.tile, extent)
    : Math.ceil((extent[0] * extent[1] * extent[2]) / tiling.items);
}

/** For each lane, its distance from the tile's first work-item along one dimension. */
export function laneOffsets(tile: Triple, dimension: number): number[] {
  const lanesPerStep = tile.slice(0, dimension).reduce((a, b) => a * b, 1);
  return Array.from(
    { length: tile[0] * tile[1] * tile[2] },
    (_, lane) => Math.floor(lane / lanesPerStep) % tile[dimension],
  );
}

function tileCount(tile: Triple, extent: Triple): number {
  return extent.reduce((count, size, dimension) => count * Math.ceil(size / tile[dimension]), 1);
}

/** Whether each aligned run of lanes is one sub-group. */
function keepsSubGroups(tile: Triple, extent: Triple, subGroupSize: number): boolean {
  const isOneRow = extent[1] * extent[2] === 1;
  return tile[0] >= subGroupSize && (isOneRow || extent[0] % subGroupSize === 0);
}
