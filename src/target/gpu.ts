// A description of the NVIDIA GPUs that kernels are compiled for: compute capability 7.0 and later.

import type { Triple } from "../ir/core/kernel.ts";
import type { Target } from "./target.ts";

export interface GpuTarget extends Target {
  /** The most threads of a block along z. Along x and y, the limit is that of the whole block. */
  readonly maxBlockDepth: number;
  /** The most blocks of a grid along each axis. */
  readonly maxGridSize: Triple;
  /** A block of up to this many threads can be launched however many registers its kernel uses. */
  readonly threadsWithAllRegisters: number;
  /** The most blocks that a multiprocessor of every such GPU can hold. */
  readonly maxResidentBlocks: number;
  /** What a block may use without asking for more. */
  readonly localMemoryBytes: number;
  /** The size of the widest load or store. */
  readonly maxAccessBytes: number;
}

/** A sub-group is a warp. */
export const WARP_SIZE = 32;

export const GPU_TARGET: GpuTarget = {
  hasFma: true,
  subGroupSize: WARP_SIZE,
  maxWorkGroupSize: 1024,
  maxBlockDepth: 64,
  maxGridSize: [2 ** 31 - 1, 65535, 65535],
  threadsWithAllRegisters: 256,
  maxResidentBlocks: 16,
  localMemoryBytes: 48 * 1024,
  maxAccessBytes: 16,
};
