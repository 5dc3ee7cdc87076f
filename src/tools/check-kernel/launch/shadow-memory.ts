// Device memory in which each allocation has its shadows: a definedness bit for each bit, and a race shadow entry
// for each word. Their address space is reserved at once, but no page is touched until a launch needs it.

import { alignUp } from "../../../ir/core/launch-block.ts";
import type { Allocation, DeviceMemory } from "../../../runtime/device.ts";
import type { Mapping, MemoryObject } from "../../../runtime/memory/memory.ts";
import type { FindingKind } from "../../../support/finding.ts";
import type { ByteRange } from "../../check/kernel-checks.ts";
import { bytesOf } from "../../instrument/memory.ts";
import { LIMITS } from "../layout.ts";
import { SvmTable } from "./svm-table.ts";

const WRITTEN = 0xff;

/** Its records expire by their serial numbers, so it is cleared only when those wrap around. */
export class RaceShadow {
  readonly allocation: Allocation;
  private generation = -1;

  private constructor(allocation: Allocation) {
    this.allocation = allocation;
  }

  static allocate(memory: DeviceMemory, dataBytes: number): RaceShadow | undefined {
    const allocation = memory.allocate(Math.ceil(dataBytes / 4) * LIMITS.SHADOW_ENTRY_BYTES, true);
    return allocation && new RaceShadow(allocation);
  }

  /** Prepares it for a launch, and gives its offset in device memory. */
  open(generation: number): number {
    if (this.generation !== generation) bytesOf(this.allocation).fill(0);
    this.generation = generation;
    return this.allocation.range.offsetBytes;
  }
}

/** Which bits of an allocation have been written. The bits are stored only while it is partly written. */
class DefinednessBits {
  readonly allocation: Allocation;
  private readonly sizeBytes: number;
  private extent: "none" | "some" | "all" = "none";
  /** Every byte before this is written. */
  private frontier = 0;

  constructor(allocation: Allocation, sizeBytes: number) {
    this.allocation = allocation;
    this.sizeBytes = sizeBytes;
  }

  /** Gives their offset in device memory, or undefined if all are written. */
  open(): number | undefined {
    if (this.extent === "some") this.advanceFrontier();
    if (this.extent === "all") return undefined;
    this.bytes();
    return this.allocation.range.offsetBytes;
  }

  markWritten(start: number, end: number): void {
    if (start === 0 && end >= this.sizeBytes) this.extent = "all";
    else if (this.extent !== "all") this.bytes().fill(WRITTEN, start, end);
  }

  copyFrom(source: DefinednessBits, from: number, to: number, sizeBytes: number): void {
    if (source.extent === "all") {
      this.markWritten(to, to + sizeBytes);
      return;
    }
    if (source.extent === "some") this.bytes().set(source.bytes().subarray(from, from + sizeBytes), to);
    else if (this.extent !== "none") this.bytes().fill(0, to, to + sizeBytes);
    this.frontier = Math.min(this.frontier, to);
  }

  *unwrittenRanges(start: number, end: number): Iterable<ByteRange> {
    if (this.extent === "none") yield { start, end };
    if (this.extent === "some") this.advanceFrontier();
    if (this.extent !== "some") return;
    const bytes = this.bytes();
    for (let at = Math.max(start, this.frontier); at < end; at++) {
      if (bytes[at] === WRITTEN) continue;
      const first = at;
      while (at < end && bytes[at] !== WRITTEN) at++;
      yield { start: first, end: at };
    }
  }

  private bytes(): Uint8Array {
    const bytes = bytesOf(this.allocation);
    if (this.extent !== "some") {
      bytes.fill(this.extent === "all" ? WRITTEN : 0).fill(WRITTEN, this.sizeBytes);
      this.frontier = 0;
      this.extent = "some";
    }
    return bytes;
  }

  /** Kernels only ever set bits, so over all launches this looks at each word once. */
  private advanceFrontier(): void {
    const { segment, offsetBytes, sizeBytes } = this.allocation.range;
    const words = new Int32Array(segment.buffer, offsetBytes, sizeBytes / 4);
    let at = Math.floor(this.frontier / 4);
    while (at < words.length && words[at] === -1) at++;
    this.frontier = 4 * at;
    if (at === words.length) this.extent = "all";
  }
}

export interface Shadows {
  readonly bits: DefinednessBits | undefined;
  readonly raceShadow: RaceShadow | undefined;
  /** Those whose map has started and whose unmap has not. */
  readonly mappings: Set<Mapping>;
  /** Whether the contents that it was created with have been marked as written. */
  isSeeded: boolean;
}

export class ShadowMemory implements DeviceMemory {
  readonly inner: DeviceMemory;
  readonly svm: SvmTable;
  /** The SVM allocations that the host has mapped. Each launch binds them itself, since the table has no mappings. */
  readonly mappedSvm = new Set<MemoryObject>();
  readonly shortageNote: string | undefined;
  private readonly hasBits: boolean;
  private readonly hasRaceShadow: boolean;
  private readonly shadows = new WeakMap<Allocation, Shadows>();

  constructor(inner: DeviceMemory, kinds: ReadonlySet<FindingKind>) {
    this.inner = inner;
    this.svm = new SvmTable(inner);
    this.hasBits = kinds.has("uninitialized");
    this.hasRaceShadow = kinds.has("data-race") || kinds.has("async-copy") || kinds.has("host-race");
    const factor = 1 + Number(this.hasBits) + (this.hasRaceShadow ? LIMITS.SHADOW_ENTRY_BYTES / 4 : 0);
    const advice = this.hasRaceShadow ? "data-race, async-copy and host-race" : "uninitialized";
    this.shortageNote =
      factor > 1
        ? `with the checker's shadow memory, each buffer takes ${factor} times its size; use less data, or disable ${advice}`
        : undefined;
  }

  allocate(sizeBytes: number): Allocation | undefined {
    const data = this.inner.allocate(sizeBytes);
    const bits = data && this.hasBits ? this.inner.allocate(alignUp(sizeBytes, 4), true) : undefined;
    const raceShadow = data && this.hasRaceShadow ? RaceShadow.allocate(this.inner, sizeBytes) : undefined;
    const free = (): void => {
      for (const part of [data, bits, raceShadow?.allocation]) part?.free();
    };
    if (!data || (this.hasBits && !bits) || (this.hasRaceShadow && !raceShadow)) {
      free();
      return this.svm.emptyQuarantine() ? this.allocate(sizeBytes) : undefined;
    }
    const allocation = { address: data.address, range: data.range, free };
    const written = bits && new DefinednessBits(bits, sizeBytes);
    this.shadows.set(allocation, { bits: written, raceShadow, mappings: new Set(), isSeeded: false });
    return allocation;
  }

  shadowsOf(allocation: Allocation): Shadows | undefined {
    return this.shadows.get(allocation);
  }
}
