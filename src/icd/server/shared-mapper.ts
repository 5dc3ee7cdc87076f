// Puts the CPU device's memory in the file that the host program has mapped, so that a map is the
// buffer's own storage and the library can move bytes with memcpy.

import type { MemoryMapper } from "../../devices/wasm/memory-mapper.ts";
import { reserveMemory } from "../../devices/wasm/wasm-memory.ts";
import { alignUp } from "../../ir/core/launch-block.ts";
import { nodeModule } from "../../os/node/lazy-modules.ts";
import type { Segment } from "../../runtime/device.ts";
import { assert } from "../../support/assert.ts";
import { DESCRIPTOR, LAYOUT } from "../protocol.ts";
import type { SharedFile } from "./shared-file.ts";

/** Compiled code may load this far past an address, because it folds small constants into offsets. */
const READABLE_GUARD_BYTES = 128 * 1024;

const HUGE_PAGE_BYTES = 2 ** 21;
const MIN_HUGE_BYTES = 3 * HUGE_PAGE_BYTES;
/** A larger buffer may well be mostly unused, and is committed page by page as it is touched. */
const MAX_COMMITTED_AT_ONCE_BYTES = 2 ** 29;

export class SharedMapper implements MemoryMapper {
  readonly memory = reserveMemory(true);
  readonly hostAddress: bigint;
  private readonly file: SharedFile;
  private readonly address: number;
  private readonly fileOffset: number;
  private hasHugePages = true;

  constructor(file: SharedFile) {
    const { addon, inHost, control } = file;
    const { buffer } = this.memory;
    this.file = file;
    this.hostAddress = BigInt(inHost.deviceMemory);
    this.address = addon.addressOf(new Uint8Array(buffer, 0, 1));
    // A huge page has to be aligned both in the file and here, and V8 chooses the address.
    const shiftBytes = this.address % HUGE_PAGE_BYTES;
    control[LAYOUT.DEVICE_SHIFT_OFFSET / 4] = shiftBytes;
    this.fileOffset = LAYOUT.DEVICE_OFFSET + shiftBytes;
    addon.mapFile(this.address, buffer.byteLength, DESCRIPTOR.MEMORY, this.fileOffset);
    // Elsewhere V8 may check bounds in code, and the pages that follow are then someone else's.
    const guardBytes = process.arch === "x64" ? READABLE_GUARD_BYTES : 0;
    addon.protect(this.address, buffer.byteLength + guardBytes, 0);
  }

  setWritable(offsetBytes: number, sizeBytes: number, writable: boolean, isSparse: boolean): void {
    this.file.addon.protect(this.address + offsetBytes, sizeBytes, writable ? 1 : 0);
    if (writable && !isSparse) this.commitHugePages(this.address + offsetBytes, sizeBytes);
  }

  discard(offsetBytes: number, sizeBytes: number): void {
    this.file.addon.punchHole(DESCRIPTOR.MEMORY, this.fileOffset + offsetBytes, sizeBytes);
  }

  /** Huge pages spare both processes most of their page faults, and kernels most of their TLB misses. */
  private commitHugePages(address: number, sizeBytes: number): void {
    if (!this.hasHugePages || sizeBytes < MIN_HUGE_BYTES || sizeBytes > MAX_COMMITTED_AT_ONCE_BYTES) return;
    if (sizeBytes > Math.min(nodeModule("os").freemem(), process.constrainedMemory() || Infinity) / 4) return;
    const start = alignUp(address, HUGE_PAGE_BYTES);
    for (
      let page = start;
      page + HUGE_PAGE_BYTES <= address + sizeBytes && this.hasHugePages;
      page += HUGE_PAGE_BYTES
    ) {
      // A system that has none to spare would search for one every time.
      this.hasHugePages = this.file.addon.commitHugePage(page, HUGE_PAGE_BYTES) === 1;
    }
  }

  /** Where the host program has the start of a segment. */
  hostAddressOf(segment: Segment): number {
    assert(segment.buffer === this.memory.buffer, "a transfer names memory that the host has not mapped");
    return this.file.inHost.deviceMemory;
  }
}
