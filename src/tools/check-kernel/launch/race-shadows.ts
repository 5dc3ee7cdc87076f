// The memory of the race shadows, and the serial numbers by which their records expire.
//
// A record from an earlier launch counts as empty, wherever it lies. So memory that has only ever held records needs
// no clearing, and belongs to no buffer: each launch borrows what it needs, and the next one reuses the same pages.

import { Heap } from "../../../devices/shared/heap.ts";
import type { Allocation, MemoryRange, ToolMemory } from "../../../runtime/device.ts";
import { defined } from "../../../support/assert.ts";
import { orNoRoom } from "../../instrument/memory.ts";
import { LIMITS } from "../layout.ts";
import type { LaunchQueue } from "./launch-queue.ts";

export const MAX_SERIALS = 2 ** 32 - 2;
const UNIT_BYTES = 256;
/** Of each plane of an extent, unless one shadow needs more. */
const PLANE_BYTES = { spare: 2 ** 29, scarce: 2 ** 21 } as const;

/** Two planes, each with a record for every word. */
export interface RaceShadow {
  /** The first plane. */
  readonly records: MemoryRange;
  /** From there to the second. */
  readonly planeBytes: number;
  readonly generation: number;
  /** Later launches may then use its memory. The device runs them only after those that have it now. */
  free(): void;
}

/** Its halves are the planes, and its heap covers the first. */
interface Extent {
  readonly planeBytes: number;
  readonly reservation: Allocation;
  readonly heap: Heap;
  users: number;
}

export class RaceShadows {
  /** Increases when the serial numbers wrap around, which makes all shadows void. */
  generation = 0;
  private readonly memory: ToolMemory;
  private readonly queue: LaunchQueue;
  private readonly extents = new Set<Extent>();
  /** The lowest upper word that no record has had. */
  private unused = 1;

  constructor(memory: ToolMemory, queue: LaunchQueue) {
    this.memory = memory;
    this.queue = queue;
  }

  /** Gives the first serial number of a launch whose ticks borrow `lentBits` of a record's upper word. */
  takeSerials(count: number, lentBits: number): number {
    const step = 2 ** lentBits;
    if ((Math.ceil(this.unused / step) + count) * step > MAX_SERIALS + 1) {
      for (const extent of this.extents) this.retire(extent);
      this.generation++;
      this.unused = 1;
    }
    const first = Math.ceil(this.unused / step);
    this.unused = (first + count) * step;
    return first;
  }

  /** For data that need not start at a whole word. Throws if there is no room. */
  allocate(dataBytes: number): RaceShadow {
    const units = Math.ceil(((Math.ceil(dataBytes / 4) + 1) * LIMITS.RECORD_BYTES) / UNIT_BYTES);
    const [extent, start] = this.findRoom(units) ?? this.addExtent(units);
    extent.users++;
    return {
      records: { allocation: extent.reservation, offsetBytes: start * UNIT_BYTES, sizeBytes: units * UNIT_BYTES },
      planeBytes: extent.planeBytes,
      generation: this.generation,
      free() {
        extent.heap.free(start, units);
        extent.users--;
      },
    };
  }

  /** Gives back the memory that no shadow is in, and says whether there was any. */
  trim(): boolean {
    const idle = [...this.extents].filter(({ users }) => users === 0);
    for (const extent of idle) this.retire(extent);
    return idle.length > 0;
  }

  private findRoom(units: number): [Extent, number] | undefined {
    for (const extent of this.extents) {
      const start = extent.heap.allocate(units);
      if (start !== undefined) return [extent, start];
    }
    return undefined;
  }

  private addExtent(neededUnits: number): [Extent, number] {
    const { memory } = this;
    const reserve = (units: number): Extent | undefined => {
      const reservation = memory.reserve(2 * units * UNIT_BYTES);
      return (
        reservation && {
          reservation,
          planeBytes: units * UNIT_BYTES,
          heap: new Heap({ start: 0, end: units }),
          users: 0,
        }
      );
    };
    this.trim();
    const usualUnits = PLANE_BYTES[memory.hasSpareAddresses ? "spare" : "scarce"] / UNIT_BYTES;
    const extent = orNoRoom(
      reserve(Math.max(neededUnits, usualUnits)) ?? reserve(neededUnits),
      "the checker's race shadow; use less data, or disable data-race, async-copy and host-race",
    );
    this.extents.add(extent);
    return [extent, defined(extent.heap.allocate(neededUnits))];
  }

  private retire(extent: Extent): void {
    this.extents.delete(extent);
    this.queue.afterThoseInFlight(() => extent.reservation.free());
  }
}
