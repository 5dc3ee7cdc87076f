/**
 * Control over the pages behind device memory, which only native code has. The ICD's addon gives
 * one; without it the device works all the same, but a wild store lands instead of trapping.
 */
export interface MemoryMapper {
  /** From `reserveMemory`, for one device. The host program has mapped its pages too. All are read-only at first. */
  readonly memory: WebAssembly.Memory;
  /** The host's address of its first byte, which is a multiple of 4 GiB. */
  readonly hostAddress: bigint;
  /** Whole 64 KiB pages. Reads never trap, so that compiled code may load speculatively. Sparse ones are not committed ahead. */
  setWritable(offsetBytes: number, sizeBytes: number, writable: boolean, isSparse: boolean): void;
  /** Returns whole pages to the system. They read as zero afterwards. */
  discard(offsetBytes: number, sizeBytes: number): void;
}
