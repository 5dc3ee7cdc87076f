// The native device's memory for tools. What a tool must view is shared between the processes. All other memory is
// private to the pool's process, and is copied through the ring.

import { alignUp } from "../../ir/core/launch-block.ts";
import type { Allocation, ToolMemory } from "../../runtime/device.ts";
import type { Segment } from "../../runtime/memory/segment.ts";
import { InternalError } from "../../support/assert.ts";
import type { FlatMemory } from "./flat-memory.ts";
import { type Pool, readFromPool, writeToPool } from "./pool.ts";
import { POOL, POOL_CALL } from "./pool-protocol.ts";

/** A smaller allocation is cleared, which is cheaper than mapping it. */
const MIN_SPARSE_BYTES = 2 ** 18;

const UNREACHABLE: Segment = {
  address: 0,
  get buffer(): never {
    throw new InternalError("a reservation cannot be viewed");
  },
  get engine(): never {
    throw new InternalError("no command can use a reservation");
  },
};

export class NativeToolMemory implements ToolMemory {
  readonly hasSpareAddresses = true;
  private readonly pool: Pool;
  private readonly shared: FlatMemory;
  private readonly reservations = new Set<Allocation>();

  constructor(pool: Pool, shared: FlatMemory) {
    this.pool = pool;
    this.shared = shared;
  }

  allocate(sizeBytes: number): Allocation | undefined {
    return this.shared.allocate(sizeBytes);
  }

  allocateZeros(sizeBytes: number): Allocation | undefined {
    if (sizeBytes < MIN_SPARSE_BYTES) {
      const allocation = this.allocate(sizeBytes);
      if (allocation) new Uint8Array(allocation.range.segment.buffer, allocation.range.offsetBytes, sizeBytes).fill(0);
      return allocation;
    }
    const mapping = unlessRefused(() => this.pool.mapShared(alignUp(sizeBytes, POOL.GUARD_BYTES)));
    if (!mapping) return undefined;
    const { segment, offsetBytes, unmap } = mapping;
    return { address: BigInt(segment.address + offsetBytes), range: { segment, offsetBytes, sizeBytes }, free: unmap };
  }

  reserve(sizeBytes: number): Allocation | undefined {
    const mappedBytes = alignUp(sizeBytes, POOL.GUARD_BYTES);
    const address = unlessRefused(() => this.pool.call(POOL_CALL.MAP_SPARSE, mappedBytes));
    if (address === undefined) return undefined;
    const reservation = {
      address: BigInt(address),
      range: { segment: UNREACHABLE, offsetBytes: address, sizeBytes },
      free: () => void (this.reservations.delete(reservation) && this.pool.call(POOL_CALL.UNMAP, address, mappedBytes)),
    };
    this.reservations.add(reservation);
    return reservation;
  }

  read(address: bigint, sizeBytes: number): Uint8Array {
    return readFromPool(this.pool, POOL_CALL.PEEK, Number(address), sizeBytes);
  }

  write(address: bigint, bytes: Uint8Array): void {
    writeToPool(this.pool, Number(address), bytes);
  }

  /** To be called while the pool is still open. */
  close(): void {
    for (const reservation of this.reservations) reservation.free();
  }
}

function unlessRefused<T>(map: () => T): T | undefined {
  try {
    return map();
  } catch {
    return undefined;
  }
}
