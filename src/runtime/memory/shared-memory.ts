// The allocations of shared virtual memory and of unified shared memory. A device address is the host's
// address too, so such an allocation is a buffer that is found by its address instead of by a handle.

import { SMALL_BUFFER_BYTES } from "../../ir/core/launch-block.ts";
import { partitionPoint } from "../../support/partition-point.ts";
import type { BufferObject } from "./memory.ts";

export interface SharedPointer {
  readonly buffer: BufferObject;
  readonly offsetBytes: number;
}

export interface SvmObserver {
  svmAllocated?(buffer: BufferObject): void;
  /** Before the allocation is released, so that a tool can retain it. */
  svmFreed?(buffer: BufferObject): void;
}

export class SharedMemory {
  private readonly observers: readonly SvmObserver[];
  /** In order of address. */
  private readonly buffers: BufferObject[] = [];
  private largeCount = 0;

  constructor(observers: readonly SvmObserver[]) {
    this.observers = observers;
  }

  get all(): readonly BufferObject[] {
    return this.buffers;
  }

  get isEmpty(): boolean {
    return this.buffers.length === 0;
  }

  get isSmall(): boolean {
    return this.largeCount === 0;
  }

  /** Takes over the caller's reference. */
  add(buffer: BufferObject): void {
    buffer.storage.isSvm = true;
    this.buffers.splice(this.countAtOrBefore(buffer.address), 0, buffer);
    if (buffer.sizeBytes > SMALL_BUFFER_BYTES) this.largeCount++;
    for (const observer of this.observers) observer.svmAllocated?.(buffer);
  }

  /** Says whether an allocation started at `address`. Its memory lasts until the commands that use it end. */
  free(address: bigint): boolean {
    const buffer = this.withdraw(address);
    if (buffer) this.dispose(buffer);
    return buffer !== undefined;
  }

  /** The first half of `free`: later calls cannot find the allocation, but kernels may still use it. */
  withdraw(address: bigint): BufferObject | undefined {
    const index = this.countAtOrBefore(address) - 1;
    if (index < 0 || this.buffers[index].address !== address) return undefined;
    const [buffer] = this.buffers.splice(index, 1);
    if (buffer.sizeBytes > SMALL_BUFFER_BYTES) this.largeCount--;
    return buffer;
  }

  dispose(buffer: BufferObject): void {
    for (const observer of this.observers) observer.svmFreed?.(buffer);
    buffer.release();
  }

  /** The allocation that holds all `sizeBytes` at `address`. */
  find(address: bigint, sizeBytes = 1): SharedPointer | undefined {
    const index = this.countAtOrBefore(address) - 1;
    if (index < 0) return undefined;
    const buffer = this.buffers[index];
    const offsetBytes = Number(address - buffer.address);
    return offsetBytes + sizeBytes <= buffer.sizeBytes ? { buffer, offsetBytes } : undefined;
  }

  private countAtOrBefore(address: bigint): number {
    return partitionPoint(this.buffers, (buffer) => buffer.address <= address);
  }
}
