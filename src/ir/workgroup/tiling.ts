// How a work-group is divided into gangs, as in loop tiling. Scalar code is the case of a gang of one work-item.

import type { Triple } from "../core/kernel.ts";

export type Tiling = TileSize & TileForm;

interface TileSize {
  /** The work-items in a gang: a power of two. */
  readonly items: number;
  /** The lanes in each of the gang's vectors; 1 in scalar code. */
  readonly lanes: number;
  /** How many groups, side by side along x, are tiled as if they were one. */
  readonly groupRun: number;
  /** The size of one group, when it is known. */
  readonly localSize: Triple | undefined;
}

type TileForm =
  /** Each gang is a box of work-items. Ids are then affine, and accesses along x contiguous. */
  | { readonly kind: "box"; readonly tile: Triple }
  /** Each gang is a run of linear local ids. It wastes the fewest lanes, but ids need division. */
  | { readonly kind: "linear" };

/** The size of `groupRun` groups together. */
export function runExtent(localSize: Triple, groupRun: number): Triple {
  return [localSize[0] * groupRun, localSize[1], localSize[2]];
}

/** The number of gangs in `groupRun` groups, if the local size is known. */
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

export function tileCount(tile: Triple, extent: Triple): number {
  return extent.reduce((count, size, dimension) => count * Math.ceil(size / tile[dimension]), 1);
}
