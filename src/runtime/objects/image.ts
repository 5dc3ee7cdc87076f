// Images. Pixels are stored in rows, in the image's own format, so that a map needs no copy.

import type { Triple } from "../../ir/core/kernel.ts";
import * as CL from "../constants.ts";
import type { ImageLayout, LaunchArgument } from "../device.ts";
import type { Box } from "../memory/memory.ts";
import { type MemoryContext, MemoryObject, type MemoryOptions, type Placement } from "../memory/memory.ts";
import { pixelBytes } from "../memory/pixel.ts";

/** Kernels find a pixel by a 32-bit offset. */
export const MAX_IMAGE_BYTES = 2 ** 32 - 1;

export function imageBytes(layout: ImageLayout): number {
  return layout.slicePitch * layout.depth * layout.arraySize;
}

export class ImageObject extends MemoryObject {
  /** A CL_MEM_OBJECT_IMAGE* code. */
  readonly type: number;
  readonly layout: ImageLayout;
  readonly pixelBytes: number;
  /** The limits of the three coordinates of an origin, of which an array's layer is the last in use. */
  readonly extent: Triple;
  readonly argument: LaunchArgument;
  readonly contents: Box;

  constructor(
    context: MemoryContext,
    placement: Placement,
    type: number,
    layout: ImageLayout,
    options: MemoryOptions = {},
  ) {
    super(context, placement, imageBytes(layout), options);
    this.type = type;
    this.layout = layout;
    this.pixelBytes = pixelBytes(layout);
    this.extent =
      type === CL.MEM_OBJECT_IMAGE1D_ARRAY
        ? [layout.width, layout.arraySize, 1]
        : [layout.width, layout.height, layout.depth * layout.arraySize];
    this.argument = { kind: "image", memory: this.range, layout };
    this.contents = this.box([0, 0, 0], this.extent);
  }

  /** Whether it has a slice pitch, in the specification's eyes. */
  get hasSlices(): boolean {
    return hasSlices(this.type);
  }

  /** `origin` and `region` are in pixels. The layers of a 1D array become rows. */
  box(origin: Triple, region: Triple): Box {
    const { slicePitch } = this.layout;
    const rowPitch = this.type === CL.MEM_OBJECT_IMAGE1D_ARRAY ? slicePitch : this.layout.rowPitch;
    return {
      memory: this,
      offsetBytes: origin[0] * this.pixelBytes + origin[1] * rowPitch + origin[2] * slicePitch,
      rowPitch,
      slicePitch,
      region: [region[0] * this.pixelBytes, region[1], region[2]],
    };
  }
}

export function isArray(type: number): boolean {
  return type === CL.MEM_OBJECT_IMAGE1D_ARRAY || type === CL.MEM_OBJECT_IMAGE2D_ARRAY;
}

export function hasHeight(type: number): boolean {
  return type === CL.MEM_OBJECT_IMAGE2D || type === CL.MEM_OBJECT_IMAGE2D_ARRAY || type === CL.MEM_OBJECT_IMAGE3D;
}

export function hasSlices(type: number): boolean {
  return isArray(type) || type === CL.MEM_OBJECT_IMAGE3D;
}
