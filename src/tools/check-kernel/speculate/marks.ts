// The footprint of a speculative launch, for finding races between commands. A buffer gets a byte for each granule that
// says it has been read, and after those, one that says it has been written. Any thread may set one at any time.

import { constant } from "../../../ir/core/module.ts";
import { I8 } from "../../../ir/core/types.ts";
import type { Allocation, ToolMemory } from "../../../runtime/device.ts";
import { defined } from "../../../support/assert.ts";
import type { ByteRange, Footprint } from "../../check/kernel-checks.ts";
import { bytesOf, orNoRoom } from "../../instrument/memory.ts";
import type { Access } from "../analysis/accesses.ts";
import type { Extent } from "../prove/extents.ts";
import type { Proof } from "../prove/prover.ts";
import { type BoundArgument, inAllocation } from "./bind-arguments.ts";
import { type Emitter, SHADOW_ACCESS } from "./emit/emitter.ts";

const MARK = 1;
/** The host reads all the marks that the launch may have set, so it must not be far smaller than those. */
const MAX_GRANULES = { always: 2 ** 20, perItem: 2 ** 12, ever: 2 ** 31 } as const;

export function emitMarks(emitter: Emitter, { pointer, region, sizeBytes, writes }: Access): void {
  const { build } = emitter;
  const { marks, size } = emitter.startOf(pointer);
  build.when(build.op("ne", marks, 0), () => {
    const first = emitter.mirror(pointer, writes ? emitter.advance(marks, size, 1) : marks, 1);
    emitter.repeat(sizeBytes / region.granuleBytes, (index) => {
      const at = emitter.advance(first, index, 1);
      const set = (): void => build.store(at, constant(I8, MARK), SHADOW_ACCESS);
      // Threads that read the same data must not keep taking its marks from each other's caches.
      if (writes) set();
      else build.when(build.op("eq", build.load(I8, at, SHADOW_ACCESS), 0), set);
    });
  });
}

export class Marks {
  private readonly bound: readonly BoundArgument[];
  private readonly proof: Proof;
  /** An argument whose extents are dense needs none. */
  private readonly allocations: Map<BoundArgument, Allocation | undefined>;

  private constructor(bound: readonly BoundArgument[], proof: Proof, marked: readonly BoundArgument[]) {
    this.bound = bound;
    this.proof = proof;
    this.allocations = new Map(marked.map((each) => [each, undefined]));
  }

  /** Undefined if the scalar checker must take the footprint. */
  static plan(
    bound: readonly BoundArgument[],
    proof: Proof,
    items: number,
    isDense: (extent: Extent) => boolean,
  ): Marks | undefined {
    const extentsOf = ({ use }: BoundArgument): Extent[] =>
      Object.values(defined(proof.extents.get(use.region))).filter(Boolean);
    const marked = bound.filter((each) => !extentsOf(each).every(isDense));
    const limit = Math.max(MAX_GRANULES.always, items * MAX_GRANULES.perItem);
    const suits = (each: BoundArgument): boolean =>
      each.use.region.kind === "buffer" &&
      granulesIn(each, each.range.sizeBytes) < MAX_GRANULES.ever &&
      extentsOf(each).every(({ start, end }) => granulesIn(each, Math.min(end - start, each.range.sizeBytes)) <= limit);
    return marked.every(suits) ? new Marks(bound, proof, marked) : undefined;
  }

  isNeededFor(argument: BoundArgument): boolean {
    return this.allocations.has(argument);
  }

  /** Throws if there is no room. */
  allocate(memory: ToolMemory): void {
    for (const each of this.allocations.keys()) {
      const allocation = memory.allocateZeros(2 * granulesIn(each, each.range.sizeBytes) + 1);
      if (!allocation) this.free();
      this.allocations.set(each, orNoRoom(allocation, "the checker's record of the bytes that a launch touches"));
    }
  }

  addressOf(argument: BoundArgument): number {
    return Number(this.allocations.get(argument)?.address ?? 0);
  }

  read(): Footprint[] {
    return this.bound.flatMap((argument) => {
      const { object: memory, range, use } = argument;
      if (!memory || memory.isDestroyed) return [];
      const { read, written } = defined(this.proof.extents.get(use.region));
      return {
        memory,
        read: this.rangesOf(argument, read, 0),
        written: this.rangesOf(argument, written, granulesIn(argument, range.sizeBytes)),
      };
    });
  }

  free(): void {
    for (const allocation of this.allocations.values()) allocation?.free();
  }

  private rangesOf(argument: BoundArgument, extent: Extent | undefined, planeOffset: number): ByteRange[] {
    const { range, use } = argument;
    const reach = extent && inAllocation(extent, range);
    const allocation = this.allocations.get(argument);
    if (!reach || !allocation) return reach ? [reach] : [];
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
}

function granulesIn({ use }: BoundArgument, sizeBytes: number): number {
  return Math.floor(sizeBytes / use.region.granuleBytes);
}
