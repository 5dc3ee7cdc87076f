// What the native device needs of its memory, under either address model.

import type { AddressModel } from "../../ir/core/types.ts";
import type { CpuMemory } from "../shared/cpu-memory.ts";

/** Scratch memory for one launch. */
export interface ScratchLease {
  /** As a job gives it; 0 if the pool supplies it. */
  readonly address: number;
  readonly strideBytes: number;
  release(): void;
}

export interface NativeMemory extends CpuMemory {
  readonly addressModel: AddressModel;
  /** The entry's `arena` parameter. */
  readonly arenaAddress: number;
  /** A pointer, as the entry takes its launch block. */
  toEntryAddress(address: bigint): number;
  /** Undefined when there is no room for each of `threads` to have so much. */
  leaseScratch(bytesPerThread: number, threads: number): ScratchLease | undefined;
}
