// Device memory in which each allocation has its shadows. None takes memory until a launch needs it.

import type { Allocation, Device, DeviceInfo, DeviceMemory, ToolMemory } from "../../../runtime/device.ts";
import type { Mapping, MemoryObject } from "../../../runtime/memory/memory.ts";
import type { FindingKind } from "../../../support/finding.ts";
import { toolMemoryOf } from "../../instrument/memory.ts";
import { LIMITS } from "../layout.ts";
import { DefinednessBits } from "./definedness-bits.ts";
import { FineGrainedWatch } from "./fine-grained.ts";
import type { LaunchQueue } from "./launch-queue.ts";
import type { PoisonedRange } from "./poison.ts";
import { type RaceShadow, RaceShadows } from "./race-shadows.ts";
import { SvmTable } from "./svm-table.ts";

/** Freeing an allocation of this size also frees the race shadows, which may have grown for its sake. */
const LARGE_BYTES = 2 ** 28;
export interface Shadows {
  readonly bits: DefinednessBits | undefined;
  /** Only SVM in the table keeps one from launch to launch. */
  raceShadow?: RaceShadow;
  /** Those whose map has started and whose unmap has not. */
  readonly mappings: Set<Mapping>;
  /** The unwritten parts of those that are for writing. */
  readonly poisoned: PoisonedRange[];
  /** Whether the contents that it was created with have been marked as written. */
  isSeeded: boolean;
}

export class ShadowMemory implements DeviceMemory {
  readonly tool: ToolMemory;
  readonly svm: SvmTable;
  readonly raceShadows: RaceShadows;
  readonly fineGrained: FineGrainedWatch;
  /** The SVM allocations that the host has mapped. Each launch binds them itself, since the table has no mappings. */
  readonly mappedSvm = new Set<MemoryObject>();
  readonly wrapHostMemory: DeviceMemory["wrapHostMemory"];
  /** No GPU has system USM, so passing a pointer from `malloc` is a common mistake in SYCL. */
  readonly refusesSystemUsm = true;
  private readonly inner: DeviceMemory;
  private readonly queue: LaunchQueue;
  private readonly hasBits: boolean;
  private readonly hasRaceShadows: boolean;
  private readonly shadows = new WeakMap<Allocation, Shadows>();

  constructor(device: Device, queue: LaunchQueue, kinds: ReadonlySet<FindingKind>) {
    this.inner = device.memory;
    this.tool = toolMemoryOf(device);
    this.queue = queue;
    this.svm = new SvmTable(this.tool);
    this.raceShadows = new RaceShadows(this.tool, queue);
    this.fineGrained = new FineGrainedWatch(this.tool);
    this.hasBits = kinds.has("uninitialized");
    this.hasRaceShadows = kinds.has("data-race") || kinds.has("async-copy") || kinds.has("host-race");
    this.wrapHostMemory = device.memory.wrapHostMemory;
  }

  get shortageNote(): string | undefined {
    return this.tool.hasSpareAddresses ? this.inner.shortageNote : "the checker's shadow memory takes some of it";
  }

  /**
   * `real` with sizes at which a program can still be checked. With spare addresses, all buffers may be partly written,
   * and one may also have a record for each word. Otherwise each may need both planes, beside the spill area.
   */
  describe(real: DeviceInfo): DeviceInfo {
    const [bits, plane] = [Number(this.hasBits), this.hasRaceShadows ? LIMITS.RECORD_BYTES / 4 : 0];
    const share = (factor: number): number => Math.floor(real.globalMemoryBytes / factor / 2 ** 20) * 2 ** 20;
    const globalMemoryBytes = share(1 + bits + (this.tool.hasSpareAddresses ? 0 : 2.125 * plane));
    const maxAllocationBytes = Math.min(real.maxAllocationBytes, globalMemoryBytes, share(1 + bits + plane));
    return { ...real, globalMemoryBytes, maxAllocationBytes };
  }

  allocate(sizeBytes: number): Allocation | undefined {
    const data = this.inner.allocate(sizeBytes);
    if (!data) return this.svm.emptyQuarantine() || this.raceShadows.trim() ? this.allocate(sizeBytes) : undefined;
    const bits = this.hasBits ? new DefinednessBits(this.tool, this.queue, sizeBytes) : undefined;
    const shadows: Shadows = { bits, mappings: new Set(), poisoned: [], isSeeded: false };
    const free = (): void => {
      data.free();
      bits?.free();
      shadows.raceShadow?.free();
      shadows.raceShadow = undefined;
      if (sizeBytes >= LARGE_BYTES) this.raceShadows.trim();
    };
    const allocation = { address: data.address, range: data.range, free };
    this.shadows.set(allocation, shadows);
    return allocation;
  }

  /** The host's own memory has no definedness bits, since its stores there cannot be seen. */
  shadowsOf(allocation: Allocation): Shadows {
    const shadows = this.shadows.get(allocation) ?? {
      bits: undefined,
      mappings: new Set(),
      poisoned: [],
      isSeeded: true,
    };
    this.shadows.set(allocation, shadows);
    return shadows;
  }
}
