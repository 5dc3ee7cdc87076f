// The launch block: the little-endian record in which a device passes a launch's sizes and arguments to compiled code.

import type { KernelSignature } from "./kernel.ts";
import type { ImageField } from "./ops.ts";

/** Offsets in the launch block. A field of three values holds x, y and z. */
export const LAUNCH = {
  /** 3 u64. */
  globalSize: 0,
  /** 3 u64. */
  globalOffset: 24,
  /** 3 u64: the groups of the whole launch. */
  groupCount: 48,
  /**
   * 3 u64 each. A launch runs as one part for each shape of group that it has (up to eight, when
   * the local size does not divide the global size). These give the part's box of groups.
   */
  firstGroup: 72,
  partGroupCount: 96,
  /** 3 u32: the size of this part's groups. */
  localSize: 120,
  /** 3 u32. */
  enqueuedLocalSize: 132,
  /** u32. */
  workDim: 144,
  /** u32: the bytes that all `local` arguments take together. */
  localArgumentBytes: 148,
  /** u64 pointer. */
  printfBuffer: 152,
  /** u64 pointer to the block of the program's global and constant variables. Only CPU code reads it. */
  programVariables: 160,
  /** Where the arguments start. */
  arguments: 256,
} as const;

/** The largest alignment of any OpenCL type. Launch blocks, scratch memory and buffers have it. */
export const MAX_ALIGN_BYTES = 128;

/** Code may read this far around an object in scratch memory or in an arena (the memory that 32-bit addresses index). */
export const SLACK_BYTES = 256;

/** Offsets into a buffer of up to this size fit an `i32`, with room for the constants that are folded into accesses. */
export const SMALL_BUFFER_BYTES = 2 ** 31 - 2 ** 24;

/** Nothing is allocated below this address in an arena. Its bytes can be read, which inactive lanes rely on. */
export const NULL_PAGE_BYTES = 65536;

/** An image argument points to one of these. `data` is a u64 and the rest are u32. */
export const IMAGE_DESCRIPTOR: Record<ImageField, number> = {
  data: 0,
  width: 8,
  height: 12,
  depth: 16,
  arraySize: 20,
  rowPitch: 24,
  slicePitch: 28,
  channelOrder: 32,
  channelDataType: 36,
};
export const IMAGE_DESCRIPTOR_BYTES = 40;

export function alignUp(value: number, alignment: number): number {
  return Math.ceil(value / alignment) * alignment;
}

export interface ArgumentLayout {
  /** From the start of the launch block. */
  readonly offsets: readonly number[];
  readonly blockBytes: number;
}

/**
 * A buffer's slot holds its u64 address, a sampler's its u32 bits, an image's its descriptor and a
 * value's its bytes. That of a `local` argument holds its u32 offset among the local arguments, a
 * multiple of MAX_ALIGN_BYTES.
 */
export function layOutArguments(signature: KernelSignature): ArgumentLayout {
  let end: number = LAUNCH.arguments;
  const offsets = signature.params.map((param) => {
    const offset = alignUp(end, param.kind === "value" ? param.alignBytes : 8);
    end = offset + (param.kind === "value" ? param.sizeBytes : param.kind === "image" ? IMAGE_DESCRIPTOR_BYTES : 8);
    return offset;
  });
  return { offsets, blockBytes: alignUp(end, MAX_ALIGN_BYTES) };
}
