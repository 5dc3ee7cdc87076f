// The layout of a thread's scratch memory, from low addresses to high:
//
//   workspace | header and slack | callees' variables | local variables | local arguments | slack | frames | slack
//
// Each gang that can be suspended has a frame, with its private variables and then the values that it spills at a
// barrier. The slack keeps a vector that runs over the end of an array inside the thread's own memory.

import { alignUp, MAX_ALIGN_BYTES, SLACK_BYTES } from "../core/launch-block.ts";
import type { Access } from "../core/ops.ts";
import type { Type } from "../core/types.ts";

/** Room for a word from each lane of the largest gang. It is at offset 0. */
const WORKSPACE_BYTES = 256;

/** The offsets of what the entry function writes for itself and its callees, which have no launch block. */
export const SCRATCH_HEADER = {
  /** u64, from the launch block. */
  programVariables: WORKSPACE_BYTES,
  /** Flat addresses: the bounds of local memory, and the end of the last frame. */
  localStart: WORKSPACE_BYTES + 8,
  localEnd: WORKSPACE_BYTES + 16,
  end: WORKSPACE_BYTES + 24,
} as const;
export const HEADER_ACCESS: Access = { space: "private", alignBytes: 8 };

/** A bump allocator of offsets. */
export class Area {
  sizeBytes: number;
  alignBytes = 4;

  constructor(startBytes = 0) {
    this.sizeBytes = startBytes;
  }

  reserve(sizeBytes: number, alignBytes: number): number {
    const offset = alignUp(this.sizeBytes, alignBytes);
    this.sizeBytes = offset + sizeBytes;
    this.alignBytes = Math.max(this.alignBytes, alignBytes);
    return offset;
  }

  get strideBytes(): number {
    return alignUp(this.sizeBytes, this.alignBytes);
  }
}

export class ScratchLayout {
  readonly addressType: Type;
  /** Everything before the local arguments, whose size only the launch knows. */
  readonly shared: Area;
  readonly frame = new Area();
  localsOffset = 0;

  constructor(addressType: Type, shared = new Area(WORKSPACE_BYTES + SLACK_BYTES)) {
    this.addressType = addressType;
    this.shared = shared;
  }

  /** Ends the callees' variables. The byte of padding keeps a pointer just past one out of local memory. */
  startLocals(): void {
    this.localsOffset = this.shared.reserve(1, 1) + 1;
  }

  /** Valid once every variable has been placed. */
  get localArgumentsOffset(): number {
    return alignUp(this.shared.sizeBytes, MAX_ALIGN_BYTES);
  }

  /** The frames start here, plus the size of the local arguments, rounded up to `frameAlignBytes`. */
  get framesOffset(): number {
    return this.localArgumentsOffset + SLACK_BYTES;
  }

  get frameAlignBytes(): number {
    return Math.max(MAX_ALIGN_BYTES, this.frame.alignBytes);
  }

  /** `frames` is undefined when it depends on the local size. The tiling then has idle lanes only in its last gang. */
  needs(frames: number | undefined, gangItems: number): { fixedBytes: number; bytesPerItem: number } {
    const fixedBytes = this.framesOffset + this.frameAlignBytes + SLACK_BYTES;
    const { strideBytes } = this.frame;
    return frames === undefined
      ? { fixedBytes, bytesPerItem: Math.ceil(strideBytes / gangItems) }
      : { fixedBytes: fixedBytes + frames * strideBytes, bytesPerItem: 0 };
  }
}
