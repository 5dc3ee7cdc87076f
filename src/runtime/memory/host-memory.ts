// Memory that belongs to the host program: a pointer in another process under the ICD, or a typed
// array in the library. The runtime never touches it, but asks for bytes to be moved.

import type { Triple } from "../../ir/core/kernel.ts";
import type { Pitched, Segment } from "./segment.ts";

export interface Transfer {
  /** Bytes in a row, rows in a slice, and slices. */
  readonly region: Triple;
  readonly host: Pitched;
  readonly segment: Segment;
  readonly device: Pitched;
}

export interface HostMemory {
  /** The pointer's value, for queries and maps. 0 where the host has no pointers. */
  readonly address: bigint;
  /** In both, `done` may be called before the method returns. Transfers happen in the order of the calls. */
  copyToDevice(transfer: Transfer, done: () => void): void;
  copyFromDevice(transfer: Transfer, done: () => void): void;
  /** The same memory, but a copy to it skips the pages that it would not change, since those may be read-only. */
  asWriteBackTarget?(): HostMemory;
  /** For a tool: copies to the device before the host goes on, skipping memory that is no longer there. */
  peek?(transfer: Transfer, done: () => void): void;
}
