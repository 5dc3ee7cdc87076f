// The native device's memory: ordinary memory of the pool's process, mapped as it is needed.
//
// A large allocation has a mapping to itself, and small ones share mappings of one size. The system commits a page
// when it is first touched, which is ten times slower than writing to it, so empty mappings are kept for reuse
// until too many have piled up.

import { alignUp, MAX_ALIGN_BYTES, SLACK_BYTES } from "../../ir/core/launch-block.ts";
import type { Allocation, DeviceMemory } from "../../runtime/device.ts";
import { messageOf } from "../../support/message-of.ts";
import type { CpuMemory } from "../shared/cpu-memory.ts";
import { Heap } from "../shared/heap.ts";
import { type Pool, type PoolMapping, readFromPool, writeToPool } from "./pool.ts";
import { POOL, POOL_CALL } from "./pool-protocol.ts";

const SHARED_MAPPING_BYTES = 32 * 2 ** 20;
const MAX_SMALL_BYTES = SHARED_MAPPING_BYTES / 4;
const MAX_KEPT_BYTES = 2 ** 29;
/** Large buffers start at different offsets in a page, or their elements would all compete for one cache set. */
const COLOUR_STEP_BYTES = 4096 + 3 * MAX_ALIGN_BYTES;
const COLOUR_COUNT = 10;

interface Extent {
  readonly mapping: PoolMapping;
  /** Of a mapping that small allocations share. */
  readonly heap: Heap | undefined;
  allocations: number;
}

export class FlatMemory implements CpuMemory {
  readonly wrapHostMemory: DeviceMemory["wrapHostMemory"];
  shortageNote: string | undefined;
  private readonly pool: Pool;
  private readonly capacityBytes: () => number;
  private readonly map: (sizeBytes: number) => PoolMapping;
  /** Oldest first. */
  private readonly extents = new Set<Extent>();
  private readonly empty = new Set<Extent>();
  private latestShared: Extent | undefined;
  private usedBytes = 0;
  private keptBytes = 0;
  private colour = 0;

  constructor(
    pool: Pool,
    capacityBytes: () => number,
    map = (sizeBytes: number): PoolMapping => pool.mapPrivate(sizeBytes),
  ) {
    this.pool = pool;
    this.capacityBytes = capacityBytes;
    this.map = map;
    const segment = pool.hostSegment;
    this.wrapHostMemory =
      segment &&
      ((address, sizeBytes) => ({ address, range: { segment, offsetBytes: Number(address), sizeBytes }, free() {} }));
  }

  allocate(sizeBytes: number): Allocation | undefined {
    if (this.usedBytes + sizeBytes > this.capacityBytes()) {
      this.shortageNote = `${this.usedBytes} of its ${this.capacityBytes()} bytes are in use`;
      return undefined;
    }
    // A kernel that runs a little past its buffer then harms no other.
    const footprint = alignUp(sizeBytes, MAX_ALIGN_BYTES) + SLACK_BYTES;
    const place = footprint <= MAX_SMALL_BYTES ? this.placeSmall(footprint) : this.placeLarge(footprint);
    if (!place) return undefined;
    const [extent, start] = place;
    const { segment } = extent.mapping;
    const offsetBytes = extent.mapping.offsetBytes + start;
    if (this.empty.delete(extent)) this.keptBytes -= extent.mapping.sizeBytes;
    extent.allocations++;
    this.usedBytes += sizeBytes;
    this.trim();

    let isFree = false;
    const free = (): void => {
      if (isFree) return;
      isFree = true;
      this.usedBytes -= sizeBytes;
      extent.heap?.free(start, footprint);
      if (--extent.allocations > 0) return;
      this.empty.add(extent);
      this.keptBytes += extent.mapping.sizeBytes;
      this.trim();
    };
    return { address: BigInt(segment.address + offsetBytes), range: { segment, offsetBytes, sizeBytes }, free };
  }

  read(address: bigint, sizeBytes: number): Uint8Array {
    for (const { mapping } of this.extents) {
      const offsetBytes = Number(address) - mapping.segment.address - mapping.offsetBytes;
      if (offsetBytes < 0 || offsetBytes >= mapping.sizeBytes) continue;
      const mappedBytes = Math.min(sizeBytes, mapping.sizeBytes - offsetBytes);
      return readFromPool(this.pool, POOL_CALL.READ, Number(address), mappedBytes);
    }
    return new Uint8Array();
  }

  write(address: bigint, bytes: Uint8Array): void {
    writeToPool(this.pool, Number(address), bytes);
  }

  /** Whether the pool may give each of `threads` so much scratch memory. */
  hasRoomForScratch(bytesPerThread: number, threads: number): boolean {
    return bytesPerThread <= MAX_SMALL_BYTES || this.usedBytes + bytesPerThread * threads <= this.capacityBytes();
  }

  /** First fit, from the mapping that last had room. */
  private placeSmall(footprint: number): [Extent, number] | undefined {
    const tryIn = (extent: Extent | undefined): [Extent, number] | undefined => {
      const start = extent?.heap?.allocate(footprint);
      if (!extent || start === undefined) return undefined;
      this.latestShared = extent;
      return [extent, start];
    };
    let place = tryIn(this.latestShared);
    for (const extent of place ? [] : this.extents) place ??= tryIn(extent);
    return (
      place ?? tryIn(this.addExtent(SHARED_MAPPING_BYTES, new Heap({ start: SLACK_BYTES, end: SHARED_MAPPING_BYTES })))
    );
  }

  private placeLarge(footprint: number): [Extent, number] | undefined {
    const sizeBytes = alignUp(footprint + COLOUR_COUNT * COLOUR_STEP_BYTES, POOL.HUGE_PAGE_BYTES);
    const suits = ({ heap, mapping }: Extent): boolean =>
      !heap && mapping.sizeBytes >= sizeBytes && mapping.sizeBytes <= 1.5 * sizeBytes;
    const extent = [...this.empty].findLast(suits) ?? this.addExtent(sizeBytes, undefined);
    this.colour = (this.colour % COLOUR_COUNT) + 1;
    return extent && [extent, this.colour * COLOUR_STEP_BYTES];
  }

  private addExtent(sizeBytes: number, heap: Heap | undefined): Extent | undefined {
    try {
      const extent = { mapping: this.map(sizeBytes), heap, allocations: 0 };
      this.extents.add(extent);
      return extent;
    } catch (error) {
      this.shortageNote = `the system refused it (${messageOf(error)}); is \`ulimit -v\` set?`;
      if (this.empty.size === 0) return undefined;
      this.trim(0);
      return this.addExtent(sizeBytes, heap);
    }
  }

  /** Unmaps the mappings that have been empty for longest. */
  private trim(maxKeptBytes = Math.min(MAX_KEPT_BYTES, (this.capacityBytes() - this.usedBytes) / 2)): void {
    for (const extent of this.empty) {
      if (this.keptBytes <= maxKeptBytes) return;
      this.empty.delete(extent);
      this.extents.delete(extent);
      if (this.latestShared === extent) this.latestShared = undefined;
      this.keptBytes -= extent.mapping.sizeBytes;
      extent.mapping.unmap();
    }
  }
}
