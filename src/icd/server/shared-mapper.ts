// Puts the CPU device's memory in the file that the host program has mapped, so that a map is the
// buffer's own storage and the library can move bytes with memcpy.

import type { MemoryMapper } from "../../devices/cpu/memory-mapper.ts";
import { assert } from "../../diagnostics/assert.ts";
import type { Segment } from "../../runtime/device.ts";
import { DESCRIPTOR, LAYOUT } from "../protocol.ts";
import type { SharedFile } from "./shared-file.ts";

/** Compiled code may load this far past an address, because it folds small constants into offsets. */
const READABLE_GUARD_BYTES = 128 * 1024;

export class SharedMapper implements MemoryMapper {
  private readonly file: SharedFile;
  private buffer: SharedArrayBuffer | undefined;
  private address = 0;

  constructor(file: SharedFile) {
    this.file = file;
  }

  attach(buffer: SharedArrayBuffer): bigint {
    assert(!this.buffer && buffer.byteLength <= LAYOUT.DEVICE_BYTES, "the host has mapped room for one device memory");
    const { addon, inHost } = this.file;
    this.buffer = buffer;
    this.address = addon.addressOf(new Uint8Array(buffer, 0, 1));
    addon.mapFile(this.address, buffer.byteLength, DESCRIPTOR.MEMORY, LAYOUT.DEVICE_OFFSET);
    // Elsewhere V8 may check bounds in code, and the pages that follow are then someone else's.
    const guardBytes = process.arch === "x64" ? READABLE_GUARD_BYTES : 0;
    addon.protect(this.address, buffer.byteLength + guardBytes, 0);
    return BigInt(inHost.deviceMemory);
  }

  setWritable(offsetBytes: number, sizeBytes: number, writable: boolean): void {
    this.file.addon.protect(this.address + offsetBytes, sizeBytes, writable ? 1 : 0);
  }

  discard(offsetBytes: number, sizeBytes: number): void {
    this.file.addon.punchHole(DESCRIPTOR.MEMORY, LAYOUT.DEVICE_OFFSET + offsetBytes, sizeBytes);
  }

  /** Where the host program has the start of a segment. */
  hostAddressOf(segment: Segment): number {
    assert(segment.buffer === this.buffer, "a transfer names memory that the host has not mapped");
    return this.file.inHost.deviceMemory;
  }
}
