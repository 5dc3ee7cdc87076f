// The WebAssembly device's memory: one WebAssembly memory that never grows, and an allocator over it.
//
// The system commits a page when it is first touched, which is ten times slower than writing to
// it, so freed pages are kept for the next allocation until too many have piled up. With a mapper,
// only pages that are allocated or kept are writable, so that most wild stores trap.

import { alignUp, MAX_ALIGN_BYTES, NULL_PAGE_BYTES, SLACK_BYTES } from "../../ir/core/launch-block.ts";
import { type Allocation, DeviceError } from "../../runtime/device.ts";
import type { Segment } from "../../runtime/memory/segment.ts";
import { defined } from "../../support/assert.ts";
import type { CpuMemory } from "../shared/cpu-memory.ts";
import { Heap } from "../shared/heap.ts";
import { WasmCopyEngine } from "./copy-engine.ts";
import type { MemoryMapper } from "./memory-mapper.ts";

const PAGE_BYTES = 65536;
const SHARED_BYTES = 2 ** 32;
/** For a browser page that may not share memory, where engines may commit all of it at once. */
const UNSHARED_BYTES = 2 ** 28;
const MAX_KEPT_BYTES = 2 ** 29;
/** Launch blocks up to this size, which is nearly all, come from a free list, which is cheaper than the heap. */
const USUAL_LAUNCH_BLOCK_BYTES = 768;
const SPARE_LAUNCH_BLOCKS = 512;

/** An allocation of the device's own. */
export interface Region {
  readonly offsetBytes: number;
  readonly sizeBytes: number;
}

export function capacityBytes(isShared: boolean): number {
  return (isShared ? SHARED_BYTES : UNSHARED_BYTES) - NULL_PAGE_BYTES - PAGE_BYTES;
}

export class WasmMemory implements CpuMemory {
  readonly wasm: WebAssembly.Memory;
  readonly segment: Segment;
  readonly view: DataView;
  /** Up to the end of the last possible allocation. */
  readonly allBytes: Uint8Array;
  /** What a kernel's pointers add to an offset. Compiled code uses only their low 32 bits. */
  readonly baseAddress: bigint;
  private readonly mapper: MemoryMapper | undefined;
  private readonly heap: Heap;
  private readonly isWritable: Uint8Array;
  private readonly spareLaunchBlocks: Region[] = [];
  private readonly launchBlocksEnd: number;
  private keptBytes = 0;
  /** Nothing past this has ever been allocated. */
  private usedEnd = 0;

  constructor(isShared: boolean, mapper?: MemoryMapper) {
    this.wasm = mapper?.memory ?? reserveMemory(isShared);
    const buffer = this.wasm.buffer as ArrayBufferLike;
    const address = Number(mapper?.hostAddress ?? 0);
    this.segment = { address, buffer, engine: new WasmCopyEngine(this.wasm, address) };
    this.view = new DataView(buffer);
    this.allBytes = new Uint8Array(buffer, 0, NULL_PAGE_BYTES + capacityBytes(isShared));
    this.mapper = mapper;
    this.baseAddress = mapper?.hostAddress ?? 0n;
    this.heap = new Heap({ start: NULL_PAGE_BYTES, end: NULL_PAGE_BYTES + capacityBytes(isShared) });
    this.isWritable = new Uint8Array(buffer.byteLength / PAGE_BYTES);
    const { offsetBytes, sizeBytes } = defined(this.take(SPARE_LAUNCH_BLOCKS * USUAL_LAUNCH_BLOCK_BYTES));
    this.launchBlocksEnd = offsetBytes + sizeBytes;
    for (let end = this.launchBlocksEnd; end > offsetBytes; end -= USUAL_LAUNCH_BLOCK_BYTES) {
      this.spareLaunchBlocks.push({ offsetBytes: end - USUAL_LAUNCH_BLOCK_BYTES, sizeBytes: USUAL_LAUNCH_BLOCK_BYTES });
    }
  }

  allocate(sizeBytes: number, isSparse = false): Allocation | undefined {
    let region = this.take(sizeBytes, isSparse);
    if (!region) return undefined;
    return {
      address: this.addressOf(region.offsetBytes),
      range: { segment: this.segment, ...region },
      free: () => {
        if (region) this.release(region);
        region = undefined;
      },
    };
  }

  /** Commits as few pages as it can. */
  allocateZeros(sizeBytes: number): Allocation | undefined {
    const { usedEnd } = this;
    const allocation = this.allocate(sizeBytes, true);
    if (!allocation) return undefined;
    const start = allocation.range.offsetBytes;
    // A kernel that is not checked may have stored a little past the last allocation.
    const end = Math.min(start + sizeBytes, usedEnd + PAGE_BYTES);
    const [firstPage, endPage] = [alignUp(start, PAGE_BYTES), end - (end % PAGE_BYTES)];
    if (this.mapper && firstPage < endPage) {
      this.mapper.discard(firstPage, endPage - firstPage);
      this.allBytes.fill(0, start, firstPage).fill(0, endPage, end);
    } else {
      this.allBytes.fill(0, start, end);
    }
    return allocation;
  }

  take(sizeBytes: number, isSparse = false): Region | undefined {
    const footprint = footprintOf(sizeBytes);
    const offsetBytes = this.heap.allocate(footprint);
    if (offsetBytes === undefined) return undefined;
    this.usedEnd = Math.max(this.usedEnd, offsetBytes + footprint);
    this.keptBytes = Math.max(0, this.keptBytes - footprint);
    this.setWritable(
      Math.floor(offsetBytes / PAGE_BYTES),
      Math.ceil((offsetBytes + footprint) / PAGE_BYTES),
      true,
      isSparse,
    );
    return { offsetBytes, sizeBytes };
  }

  release({ offsetBytes, sizeBytes }: Region): void {
    this.heap.free(offsetBytes, footprintOf(sizeBytes));
    this.keptBytes += footprintOf(sizeBytes);
    if (this.keptBytes <= MAX_KEPT_BYTES) return;
    this.keptBytes = 0;
    for (const { start, end } of this.heap.freeRanges()) {
      this.setWritable(Math.ceil(start / PAGE_BYTES), Math.floor(end / PAGE_BYTES), false);
    }
  }

  takeLaunchBlock(sizeBytes: number): Region | undefined {
    return (sizeBytes <= USUAL_LAUNCH_BLOCK_BYTES && this.spareLaunchBlocks.pop()) || this.take(sizeBytes);
  }

  releaseLaunchBlock(block: Region): void {
    if (block.offsetBytes < this.launchBlocksEnd) this.spareLaunchBlocks.push(block);
    else this.release(block);
  }

  addressOf(offsetBytes: number): bigint {
    return this.baseAddress + BigInt(offsetBytes);
  }

  bytes(offsetBytes: number, sizeBytes: number): Uint8Array {
    return new Uint8Array(this.segment.buffer, offsetBytes, sizeBytes);
  }

  read(address: bigint, sizeBytes: number): Uint8Array {
    const start = Number(BigInt.asUintN(32, address));
    return this.allBytes.subarray(start, start + sizeBytes);
  }

  write(address: bigint, bytes: Uint8Array): void {
    this.allBytes.set(bytes, Number(address - this.baseAddress));
  }

  /** Changes the pages that differ, a run at a time. Those that become unwritable go back to the system. */
  private setWritable(firstPage: number, endPage: number, writable: boolean, isSparse = false): void {
    if (!this.mapper) return;
    const wanted = Number(writable);
    for (let page = firstPage; page < endPage; page++) {
      const start = page;
      while (page < endPage && this.isWritable[page] !== wanted) this.isWritable[page++] = wanted;
      if (page === start) continue;
      if (!writable) this.mapper.discard(start * PAGE_BYTES, (page - start) * PAGE_BYTES);
      this.mapper.setWritable(start * PAGE_BYTES, (page - start) * PAGE_BYTES, writable, isSparse);
    }
  }
}

/** The slack after one allocation is also the slack before the next. */
function footprintOf(sizeBytes: number): number {
  return alignUp(sizeBytes, MAX_ALIGN_BYTES) + SLACK_BYTES;
}

export function reserveMemory(shared: boolean): WebAssembly.Memory {
  const pages = (shared ? SHARED_BYTES : UNSHARED_BYTES) / PAGE_BYTES;
  try {
    return new WebAssembly.Memory({ initial: pages, maximum: pages, shared });
  } catch (cause) {
    const reason = "it needs about 12 GB of address space, though little of that is used; is `ulimit -v` set?";
    throw new DeviceError(`cannot reserve the CPU device's memory: ${reason}`, { cause });
  }
}
