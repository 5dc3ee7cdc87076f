// The footprint of a speculative launch, for finding races between commands. A buffer gets a byte for each granule that
// says it has been read, and after those, one that says it has been written. Any thread may set one at any time.

import { constant } from "../../../ir/core/module.ts";
import { I8 } from "../../../ir/core/types.ts";
import type { Allocation, ToolMemory } from "../../../runtime/device.ts";
import type { ByteRange, Footprint } from "../../check/kernel-checks.ts";
import { bytesOf, orNoRoom } from "../../instrument/memory.ts";
import type { Access } from "../analysis/accesses.ts";
import type { BoundArgument } from "./bind-arguments.ts";
import { type Emitter, SHADOW_ACCESS } from "./emitter.ts";

const MARK = 1;
/** The host reads all the marks that the launch may have set, so it must not be far smaller than those. */
const MAX_GRANULES = { always: 2 ** 20, perItem: 2 ** 12, ever: 2 ** 31 } as const;

export function emitMarks(emitter: Emitter, { pointer, region, sizeBytes, writes }: Access): void {
  const { build } = emitter;
  const { marks, size } = emitter.startOf(pointer);
  build.when(build.op("ne", marks, 0), () => {
    const first = emitter.mirror(pointer, writes ? emitter.advance(marks, size, 1) : marks, 1);
    emitter.repeat(sizeBytes / region.granuleBytes, (index) =>
      build.store(emitter.advance(first, index, 1), constant(I8, MARK), SHADOW_ACCESS),
    );
  });
}

export class Marks {
  private readonly allocations = new Map<BoundArgument, Allocation>();

  static suit(bound: readonly BoundArgument[], items: number): boolean {
    const limit = Math.max(MAX_GRANULES.always, items * MAX_GRANULES.perItem);
    return bound.every(
      (each) =>
        each.use.region.kind === "buffer" &&
        granulesIn(each, each.range.sizeBytes) < MAX_GRANULES.ever &&
        granulesIn(each, each.reach.end - each.reach.start) <= limit,
    );
  }

  /** Throws if there is no room. */
  constructor(memory: ToolMemory, bound: readonly BoundArgument[]) {
    try {
      for (const each of bound) {
        const allocation = memory.allocateZeros(2 * granulesIn(each, each.range.sizeBytes) + 1);
        this.allocations.set(each, orNoRoom(allocation, "the checker's record of the bytes that a launch touches"));
      }
    } catch (error) {
      this.free();
      throw error;
    }
  }

  addressOf(argument: BoundArgument): number {
    return Number(this.allocations.get(argument)?.address ?? 0);
  }

  read(): Footprint[] {
    return [...this.allocations].flatMap(([argument, allocation]) => {
      const { object: memory, range, use } = argument;
      if (!memory || memory.isDestroyed) return [];
      const read = use.reads ? rangesOf(argument, allocation, 0) : [];
      return {
        memory,
        read,
        written: use.writes ? rangesOf(argument, allocation, granulesIn(argument, range.sizeBytes)) : [],
      };
    });
  }

  free(): void {
    for (const allocation of this.allocations.values()) allocation.free();
  }
}

function granulesIn({ use }: BoundArgument, sizeBytes: number): number {
  return Math.floor(sizeBytes / use.region.granuleBytes);
}

function rangesOf(argument: BoundArgument, allocation: Allocation, planeOffset: number): ByteRange[] {
  const { range, reach, use } = argument;
  const [first, end] = [reach.start, reach.end].map((offset) => granulesIn(argument, offset - range.offsetBytes));
  const marks = bytesOf(allocation, planeOffset + first, planeOffset + end);
  const offsetOf = (index: number): number => range.offsetBytes + (first + index) * use.region.granuleBytes;
  const ranges: ByteRange[] = [];
  for (let start = marks.indexOf(MARK); start >= 0; ) {
    const gap = marks.indexOf(0, start);
    ranges.push({ start: offsetOf(start), end: offsetOf(gap < 0 ? marks.length : gap) });
    start = gap < 0 ? -1 : marks.indexOf(MARK, gap);
  }
  return ranges;
}
