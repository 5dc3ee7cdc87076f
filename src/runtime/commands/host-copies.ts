// CL_MEM_USE_HOST_PTR on a device whose kernels cannot reach the host's memory, and which therefore has a copy.
//
// The specification asks only that the two agree at a map and an unmap. Programs written for CPU runtimes, where
// there is just one, expect more. So the copy is a write-back cache of the host's memory:
// - An object is copied in when a command starts to read it, unless it is still current.
// - What a write, copy or fill changes goes back to the host as part of that command.
// - What kernels may have changed goes back before the host can learn that they have finished. The host may then
//   change its memory, so nothing is current any more. A GPU's copy stays current, since the bus is slow.

import { inStorage, transferBox } from "../memory/box.ts";
import type { Box, MemoryObject, Storage } from "../memory/memory.ts";
import { packed, spanBytes } from "../memory/segment.ts";
import { type Command, memoryOf } from "./command.ts";
import { findStoredArguments } from "./stored-arguments.ts";

/** This and `copyToHost` do nothing for an object that is no copy. */
export function copyToDevice(box: Box, done: () => void): void {
  const host = box.memory.storage.hostCopy?.host;
  if (host) transferBox("write", box, host, inStorage(box), done);
  else done();
}

export function copyToHost(box: Box, done: () => void): void {
  const host = box.memory.storage.hostCopy?.host;
  if (host && box.region[0] > 0) transferBox("read", box, host.asWriteBackTarget?.() ?? host, inStorage(box), done);
  else done();
}

/** Of the host's addresses. */
interface Span {
  readonly address: bigint;
  readonly sizeBytes: number;
}

/** Those of one context. */
export class HostCopies {
  private readonly isOnGpu: boolean;
  private readonly storages = new Set<Storage>();
  private readonly current = new Set<MemoryObject>();
  /** Retained. */
  private readonly modified = new Set<MemoryObject>();
  /** The objects of the launches that are running, which must not be copied in again meanwhile. */
  private readonly inUse = new Map<Command, readonly MemoryObject[]>();
  private copiesInFlight = 0;
  private readonly waiters: (() => void)[] = [];

  constructor(isOnGpu: boolean) {
    this.isOnGpu = isOnGpu;
  }

  get isEmpty(): boolean {
    return this.storages.size === 0;
  }

  add(storage: Storage): void {
    this.storages.add(storage);
  }

  delete(storage: Storage): void {
    this.storages.delete(storage);
    if (storage.hostCopy) this.current.delete(storage.hostCopy.contents.memory);
  }

  /** Storage that a new object on the same memory can share, so that kernels see the two as one. */
  find({ address, sizeBytes }: Span): Storage | undefined {
    for (const storage of this.isOnGpu ? [] : this.storages) {
      if (storage.hostCopy?.host.address === address && sizeBytes <= storage.allocation.range.sizeBytes) return storage;
    }
    return undefined;
  }

  /** Calls back when both copies have what the command will read. */
  prepare(command: Command, ready: () => void): void {
    const span = hostSpanOf(command);
    const needsHost = span !== undefined && [...this.modified].some((memory) => intersect(memory, span));
    // A later write-back of another copy would undo what the command writes.
    const isShadowed = (memory: MemoryObject): boolean =>
      [...this.modified].some((other) => other.storage !== memory.storage && intersect(other, memory));
    if (needsHost || memoryOf(command).some(isShadowed) || this.missingFor(command).length > 0) this.writeBack();
    this.whenIdle(() => {
      for (const box of this.missingFor(command)) {
        if (box === box.memory.contents) this.current.add(box.memory);
        this.track((done) => copyToDevice(box, done));
      }
      if (command.kind === "launch" || command.kind === "call") this.inUse.set(command, memoryOf(command));
      this.whenIdle(ready);
    });
  }

  /** Takes note of what the command may have changed. */
  ended(command: Command): void {
    const hasRun = this.inUse.delete(command);
    for (const memory of changedBy(command)) {
      if (!memory.storage.hostCopy) continue;
      if (hasRun && !this.modified.has(memory)) this.modified.add(memory.retain());
      this.invalidate((other) => other.storage !== memory.storage && intersect(other, memory));
    }
    const span = command.kind === "read" ? hostSpanOf(command) : undefined;
    if (span) this.invalidate((other) => intersect(other, span));
  }

  /** The host is about to look at its memory, and may change it. */
  handOver(done: () => void): void {
    this.writeBack();
    this.invalidate(() => true);
    this.whenIdle(done);
  }

  private missingFor(command: Command): Box[] {
    const boxes = this.isOnGpu
      ? memoryOf(command).flatMap(({ storage }) => storage.hostCopy?.contents ?? [])
      : readBy(command);
    return [...new Set(boxes)].filter(
      ({ memory, region }) => memory.storage.hostCopy && region[0] > 0 && !this.current.has(memory),
    );
  }

  private invalidate(isAffected: (memory: MemoryObject) => boolean): void {
    if (this.isOnGpu || this.current.size === 0) return;
    const inUse = new Set([...this.inUse.values()].flat());
    for (const memory of this.current) if (isAffected(memory) && !inUse.has(memory)) this.current.delete(memory);
  }

  private writeBack(): void {
    const objects = [...this.modified];
    this.modified.clear();
    for (const memory of objects) {
      this.track((done) =>
        copyToHost(memory.contents, () => {
          memory.release();
          done();
        }),
      );
    }
  }

  private track(copy: (done: () => void) => void): void {
    this.copiesInFlight++;
    const done = (): void => {
      if (--this.copiesInFlight === 0) for (const waiter of this.waiters.splice(0)) this.whenIdle(waiter);
    };
    try {
      copy(done);
    } catch (error) {
      done();
      throw error;
    }
  }

  private whenIdle(call: () => void): void {
    if (this.copiesInFlight === 0) call();
    else this.waiters.push(call);
  }
}

function readBy(command: Command): Box[] {
  if (command.kind === "launch" || command.kind === "call") return memoryOf(command).map(({ contents }) => contents);
  return command.kind === "read" ? [command.box] : command.kind === "copy" ? [command.source] : [];
}

function changedBy(command: Command): readonly MemoryObject[] {
  if (command.kind !== "launch") return command.kind === "read" || command.kind === "map" ? [] : memoryOf(command);
  const { kernel, bound } = command;
  if (!bound.hasHostCopy) return [];
  const source = kernel.executable.compiled.module.kernels.find(({ signature }) => signature === kernel.signature);
  const isStored = source && findStoredArguments(source);
  return bound.memory.filter((memory) =>
    bound.args.some((arg, index) => arg === memory.argument && isStored?.[index] !== false),
  );
}

function hostSpanOf(command: Command): Span | undefined {
  if (command.kind !== "read" && command.kind !== "write") return undefined;
  const { box, host, hostLayout = packed(box.region) } = command;
  return { address: host.address + BigInt(hostLayout.offsetBytes), sizeBytes: spanBytes(hostLayout, box.region) };
}

function intersect(a: Span, b: Span): boolean {
  return a.address - b.address < b.sizeBytes && b.address - a.address < a.sizeBytes;
}
