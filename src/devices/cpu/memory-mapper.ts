/**
 * Control over the pages behind device memory, which only native code has. The ICD's addon gives
 * one; without it the device works all the same, but a wild store lands instead of trapping.
 */
export interface MemoryMapper {
  /**
   * Backs `buffer` with pages that the host program has mapped too, all read-only at first. Gives
   * the host's address of its first byte, which is a multiple of 4 GiB.
   */
  attach(buffer: SharedArrayBuffer): bigint;
  /** Whole 64 KiB pages. Reads never trap, so that compiled code may load speculatively. */
  setWritable(offsetBytes: number, sizeBytes: number, writable: boolean): void;
  /** Returns whole pages to the system. They read as zero afterwards. */
  discard(offsetBytes: number, sizeBytes: number): void;
}
