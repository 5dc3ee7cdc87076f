// Puts a WebAssembly memory in the file that is shared with the host program, and has the program map it too, so
// that a mapping is the buffer's own storage.

import { POOL, POOL_CALL } from "../../../devices/cpu/pool-protocol.ts";
import type { MemoryMapper } from "../../../devices/wasm/memory-mapper.ts";
import { reserveMemory } from "../../../devices/wasm/wasm-memory.ts";
import { alignUp } from "../../../ir/core/launch-block.ts";
import { nodeModule } from "../../../os/node/lazy-modules.ts";
import { DESCRIPTOR } from "../../protocol.ts";
import type { HostPool } from "./host-pool.ts";
import type { SharedFile } from "./shared-file.ts";

/** Compiled code may load this far past an address, because it folds small constants into offsets. */
const READABLE_GUARD_BYTES = 128 * 1024;

const { HUGE_PAGE_BYTES } = POOL;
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

  constructor(file: SharedFile, pool: HostPool) {
    const { addon } = file;
    const { buffer } = this.memory;
    const sizeBytes = buffer.byteLength;
    this.file = file;
    this.address = addon.addressOf(new Uint8Array(buffer, 0, 1));
    // A huge page has to be aligned both in the file and here, and V8 chooses the address.
    this.fileOffset = file.reserve(sizeBytes + HUGE_PAGE_BYTES) + (this.address % HUGE_PAGE_BYTES);
    // Aligned to its size, a host address wrapped to 32 bits is the offset of the same byte.
    const inHost = pool.call(POOL_CALL.MAP_SHARED, sizeBytes, sizeBytes, this.fileOffset);
    this.hostAddress = BigInt(inHost);
    addon.mapFile(this.address, buffer.byteLength, DESCRIPTOR.MEMORY, this.fileOffset);
    // Elsewhere V8 may check bounds in code, and the pages that follow are then someone else's.
    const guardBytes = process.arch === "x64" ? READABLE_GUARD_BYTES : 0;
    this.protect(0, sizeBytes + guardBytes, false);
  }

  setWritable(offsetBytes: number, sizeBytes: number, writable: boolean, isSparse: boolean): void {
    this.protect(offsetBytes, sizeBytes, writable);
    if (writable && !isSparse) this.commitHugePages(this.address + offsetBytes, sizeBytes);
  }

  discard(offsetBytes: number, sizeBytes: number): void {
    this.file.addon.punchHole(DESCRIPTOR.MEMORY, this.fileOffset + offsetBytes, sizeBytes);
  }

  private protect(offsetBytes: number, sizeBytes: number, writable: boolean): void {
    this.file.addon.protect(this.address + offsetBytes, sizeBytes, writable ? 1 : 0);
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
}
