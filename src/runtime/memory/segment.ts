// Device memory as bytes: its segments, and the layout of a box in one.

import type { Triple } from "../../ir/core/kernel.ts";

/** Where a box of bytes starts, and how its rows and slices are spaced. */
export interface Pitched {
  readonly offsetBytes: number;
  readonly rowPitch: number;
  readonly slicePitch: number;
}

/** A stretch of device memory. */
export interface Segment {
  /** Of its first byte, as the host program and the engine see it. */
  readonly address: number;
  /** Tools and the GPU's driver use this. The private memory of another process has none. */
  readonly buffer: ArrayBufferLike;
  readonly engine: CopyEngine;
}

/** Offsets here are addresses. Commands happen in the order of the calls, and `done` may be called at once. */
export interface CopyEngine {
  copy(region: Triple, target: Pitched, source: Pitched, done: () => void): void;
  /** A row holds a whole number of patterns. */
  fill(region: Triple, target: Pitched, pattern: Uint8Array, done: () => void): void;
}

export interface SegmentRange {
  readonly segment: Segment;
  readonly offsetBytes: number;
  readonly sizeBytes: number;
}

/** The layout of `region` with no gaps. */
export function packed(region: Triple, offsetBytes = 0): Pitched {
  return { offsetBytes, rowPitch: region[0], slicePitch: region[0] * region[1] };
}

/** From the first byte to the last, gaps included. */
export function spanBytes(layout: Pitched, region: Triple): number {
  return (region[2] - 1) * layout.slicePitch + (region[1] - 1) * layout.rowPitch + region[0];
}

/** From the first row to another, counting through the slices. */
export function rowOffset(layout: Pitched, region: Triple, row: number): number {
  return Math.floor(row / region[1]) * layout.slicePitch + (row % region[1]) * layout.rowPitch;
}
