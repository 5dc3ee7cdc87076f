// Follows the host's stores to new fine-grained SVM, and to new host and shared USM, which it makes without any call.
// An allocation starts out poisoned, and is scanned before each command that may read it. That takes time, so only
// recent allocations are watched, for their first few commands. Afterwards they count as wholly written.

import type { ToolMemory } from "../../../runtime/device.ts";
import type { MemoryObject, Storage } from "../../../runtime/memory/memory.ts";
import type { ByteRange } from "../../check/kernel-checks.ts";
import { PoisonedRange } from "./poison.ts";

const LIMITS = { bytes: 2 ** 25, allocations: 256, scans: 16, scannedBytes: 2 ** 26 } as const;

interface Watch {
  readonly poisoned: PoisonedRange;
  readonly markWritten: (range: ByteRange) => void;
  scansLeft: number;
}

export class FineGrainedWatch {
  private readonly memory: ToolMemory;
  /** Oldest first. */
  private readonly watches = new Map<Storage, Watch>();

  constructor(memory: ToolMemory) {
    this.memory = memory;
  }

  get isEmpty(): boolean {
    return this.watches.size === 0;
  }

  /** Gives the range of the storage that is now watched, if any. */
  add({ storage, offsetBytes, sizeBytes }: MemoryObject, markWritten: Watch["markWritten"]): ByteRange | undefined {
    if (sizeBytes > LIMITS.bytes || sizeBytes < 4) return undefined;
    const range = { start: offsetBytes, end: offsetBytes + sizeBytes };
    const poisoned = new PoisonedRange(this.memory, storage.allocation.address, range, false);
    const scansLeft = Math.min(LIMITS.scans, Math.floor(LIMITS.scannedBytes / sizeBytes));
    this.watches.set(storage, { poisoned, markWritten, scansLeft });
    const [oldest] = this.watches.keys();
    if (this.watches.size > LIMITS.allocations) this.end(oldest);
    return poisoned;
  }

  /** Marks what has been written so far, in the given objects or in all. */
  scan(objects?: readonly MemoryObject[]): void {
    for (const storage of objects ? new Set(objects.map((object) => object.storage)) : this.watches.keys()) {
      const watch = this.watches.get(storage);
      const unwritten = watch && watch.scansLeft-- > 0 ? watch.poisoned.findUnwritten() : [];
      if (!watch || unwritten.length === 0) {
        this.end(storage);
        continue;
      }
      let start = watch.poisoned.start;
      for (const gap of [...unwritten, { start: watch.poisoned.end, end: 0 }]) {
        if (start < gap.start) watch.markWritten({ start, end: gap.start });
        start = gap.end;
      }
    }
  }

  /** Stops watching one allocation, or all. */
  end(only?: Storage): void {
    for (const storage of only ? [only] : this.watches.keys()) {
      this.watches.get(storage)?.markWritten({ start: 0, end: storage.allocation.range.sizeBytes });
      this.watches.delete(storage);
    }
  }
}
