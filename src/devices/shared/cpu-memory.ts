// What the two CPU devices need of their memory, besides allocating it.

import type { DeviceMemory } from "../../runtime/device.ts";

/** Addresses are as a kernel sees them. */
export interface CpuMemory extends DeviceMemory {
  /** Returns fewer bytes, or none, where device memory ends. They may change with the next launch. */
  read(address: bigint, sizeBytes: number): Uint8Array;
  write(address: bigint, bytes: Uint8Array): void;
}
