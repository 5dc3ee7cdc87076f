// CL_MEM_USE_HOST_PTR. Kernels cannot reach the host's memory, so the device has a copy of it.
//
// The specification asks only that the two agree at a map and an unmap. Programs written for CPU
// runtimes, where there is just one, expect more, so the copy is also kept in step like this:
// - It is taken when a command first uses it, since programs fill their array after creating the buffer.
// - What a write, copy or fill changes goes back to the host as part of that command.
// - What kernels may have changed goes back before the host can learn that they have finished.

import * as CL from "../constants.ts";
import { Event } from "../objects/event.ts";
import { type Box, inStorage, transferBox } from "./box.ts";
import type { HostMemory } from "./host-memory.ts";
import type { MemoryObject } from "./memory.ts";

export class HostCopy {
  readonly host: HostMemory;
  private readonly contents: Box;
  private taken: Event | undefined;

  constructor(host: HostMemory, contents: Box) {
    this.host = host;
    this.contents = contents;
  }

  /** What every command that uses the copy waits for. */
  take(): Event {
    if (this.taken) return this.taken;
    const taken = new Event(this.contents.memory.context, CL.COMMAND_MIGRATE_MEM_OBJECTS);
    this.taken = taken;
    this.toDevice(this.contents, () => {
      taken.settle(CL.COMPLETE);
      taken.release();
    });
    return taken;
  }

  toDevice(box: Box, done: () => void): void {
    transferBox("write", box, this.host, inStorage(box), done);
  }

  toHost(box: Box, done: () => void): void {
    transferBox("read", box, this.host, inStorage(box), done);
  }
}

/** The objects of one context that kernels may have changed since the host's memory last agreed. */
export class WriteBack {
  private readonly stale = new Set<MemoryObject>();
  private copiesInFlight = 0;
  private waiters: (() => void)[] = [];

  get isSettled(): boolean {
    return this.stale.size === 0 && this.copiesInFlight === 0;
  }

  has(memory: MemoryObject): boolean {
    return this.stale.has(memory);
  }

  /** Ignores an object that has no host copy, or that kernels may not write. */
  add(memory: MemoryObject): void {
    if (!memory.storage.hostCopy || memory.flags & CL.MEM_READ_ONLY) return;
    if (!this.stale.has(memory)) this.stale.add(memory.retain());
  }

  flush(done: () => void): void {
    const objects = [...this.stale];
    this.stale.clear();
    this.waiters.push(done);
    this.copiesInFlight += objects.length + 1;
    for (const memory of objects) {
      memory.storage.hostCopy?.toHost(memory.contents, () => {
        memory.release();
        this.copyEnded();
      });
    }
    this.copyEnded();
  }

  private copyEnded(): void {
    if (--this.copiesInFlight > 0) return;
    const waiters = this.waiters;
    this.waiters = [];
    for (const waiter of waiters) waiter();
  }
}
