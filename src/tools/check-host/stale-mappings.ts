// Finds a host's stores through a pointer that it has unmapped. Here a mapping points straight at the device's
// memory, so such a store works, while on a discrete GPU it is lost. The bytes are copied at the unmap, and
// compared when the next command uses that memory.

import { volume } from "../../ir/core/kernel.ts";
import { type Command, memoryOf } from "../../runtime/commands/command.ts";
import type { Task } from "../../runtime/commands/task.ts";
import type { ToolMemory } from "../../runtime/device.ts";
import { inStorage, isPacked } from "../../runtime/memory/box.ts";
import type { Mapping, Storage } from "../../runtime/memory/memory.ts";
import type { Observer } from "../../runtime/observer.ts";
import { defined } from "../../support/assert.ts";
import { describeCommand, hostFinding, type ReportFinding } from "./host-finding.ts";

/** Of a larger mapping only the start is watched, and past the total the oldest copies are dropped. */
const MAX_BYTES = { each: 16 << 20, total: 64 << 20 } as const;

interface Watch {
  readonly unmap: Command;
  readonly mapping: Mapping;
  readonly copy: Uint8Array;
}

export class StaleMappings implements Observer {
  private readonly report: ReportFinding;
  private readonly mapCounts = new WeakMap<Storage, number>();
  private readonly watches = new Map<Storage, Watch>();
  private watchedBytes = 0;
  private memory: ToolMemory | undefined;

  constructor(report: ReportFinding) {
    this.report = report;
  }

  useMemory(memory: ToolMemory): void {
    this.memory = memory;
  }

  starting(_task: Task, command: Command): void {
    for (const { storage } of memoryOf(command)) this.check(storage, command);
    // Such a kernel may change any SVM allocation.
    if (command.kind === "launch" && command.launch.reachesSharedMemory) {
      for (const storage of this.watches.keys()) this.check(storage, command);
    }
    if (command.kind !== "map" && command.kind !== "unmap") return;
    const { mapping } = command;
    const { storage } = mapping.box.memory;
    const count = (this.mapCounts.get(storage) ?? 0) + (command.kind === "map" ? 1 : -1);
    this.mapCounts.set(storage, count);
    // With CL_MEM_USE_HOST_PTR or fine-grained SVM, the pointer stays valid.
    if (count > 0 || storage.hostCopy || storage.isOnHost || storage.isFineGrained || !isPacked(mapping.box)) return;
    const copy = this.read(mapping);
    this.watches.set(storage, { unmap: command, mapping, copy });
    this.watchedBytes += copy.length;
    for (const oldest of this.watches.keys()) {
      if (this.watchedBytes <= MAX_BYTES.total) break;
      this.take(oldest);
    }
  }

  private check(storage: Storage, next: Command): void {
    const watch = this.take(storage);
    if (!watch || watch.mapping.box.memory.isDestroyed) return;
    const { unmap, mapping, copy } = watch;
    const now = this.read(mapping);
    let at = 0;
    while (at < copy.length && copy[at] === now[at]) at++;
    if (at === copy.length) return;
    const finding = hostFinding({
      kind: "mapped-buffer",
      message: "Host write through a pointer that was unmapped",
      description: `the host changed byte ${mapping.box.offsetBytes + at} of a memory object after this unmap, and before ${describeCommand(next)}`,
      hint: "a mapped pointer is valid only until its unmap; map the memory again",
    });
    this.report(finding, unmap);
  }

  private take(storage: Storage): Watch | undefined {
    const watch = this.watches.get(storage);
    this.watches.delete(storage);
    this.watchedBytes -= watch?.copy.length ?? 0;
    return watch;
  }

  private read({ box }: Mapping): Uint8Array {
    const address = box.memory.storage.allocation.address + BigInt(inStorage(box).offsetBytes);
    return defined(this.memory).read(address, Math.min(volume(box.region), MAX_BYTES.each));
  }
}
