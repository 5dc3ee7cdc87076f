// Memory whose pointers mean the same to the host program and to the GPU's kernels, for unified shared memory.
//
// The driver runs in this process, so a GPU's addresses are this process's. Each range is therefore reserved in the host
// program too, which can then have nothing else there.

import type { Allocation, DeviceMemory, UnifiedMemory } from "../../runtime/device.ts";
import { FlatMemory } from "../cpu/flat-memory.ts";
import type { Pool, PoolMapping } from "../cpu/pool.ts";
import type { GpuMemory } from "./gpu-memory.ts";

/** Both processes place their memory at random, so the first attempt nearly always succeeds. */
const MAX_ATTEMPTS = 8;
const ADDRESSES_IN_USE = "the program already uses the addresses that it was given";

export function createUnifiedMemory(memory: GpuMemory, pool: Pool, hostBytes: () => number): UnifiedMemory {
  return {
    device: deviceMemory(memory, pool),
    host: new FlatMemory(pool, hostBytes, (size) => mapPinned(memory, pool, size)),
  };
}

function deviceMemory(memory: GpuMemory, pool: Pool): DeviceMemory {
  let shortageNote: string | undefined;
  const allocate = (sizeBytes: number, attempts: number): Allocation | undefined => {
    const allocation = memory.allocate(sizeBytes);
    shortageNote = allocation ? ADDRESSES_IN_USE : memory.shortageNote;
    if (!allocation || pool.reserve(Number(allocation.pointer), sizeBytes)) return allocation;
    // While this one is held, the next gets other addresses.
    const other = attempts > 1 ? allocate(sizeBytes, attempts - 1) : undefined;
    allocation.free();
    return other;
  };
  return {
    allocate: (sizeBytes) => allocate(sizeBytes, MAX_ATTEMPTS),
    get shortageNote() {
      return shortageNote;
    },
  };
}

/** Kernels reach pinned memory over the bus, at the address that it has in this process. */
function mapPinned(memory: GpuMemory, pool: Pool, sizeBytes: number): PoolMapping {
  const context = memory.open();
  let mapping: PoolMapping | undefined;
  for (let attempt = 0; attempt < MAX_ATTEMPTS && !mapping; attempt++) mapping = pool.mapAtSameAddress(sizeBytes);
  if (!mapping) throw new Error(ADDRESSES_IN_USE);
  const { unmap } = mapping;
  const address = context.pin(mapping);
  if (address === undefined) {
    unmap();
    throw new Error("the GPU's driver could not pin it");
  }
  return {
    ...mapping,
    unmap() {
      context.release("cuMemHostUnregister", address);
      unmap();
    },
  };
}
