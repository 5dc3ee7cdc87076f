// A thread pool in this process, for the TypeScript API and for commands that run kernels themselves.

import type { Triple } from "../../ir/core/kernel.ts";
import type { Addon } from "../../os/node/addon.ts";
import { findAddon } from "../../os/node/find-addon.ts";
import { allocatePages } from "../../os/node/pages.ts";
import type { CopyEngine, Pitched } from "../../runtime/memory/segment.ts";
import { assert } from "../../support/assert.ts";
import { INSTRUCTION_SETS, type InstructionSet } from "../../target/cpu.ts";
import { type Pool, type PoolMapping, Ring } from "./pool.ts";
import { POOL, RING } from "./pool-protocol.ts";

/** Gives the reason if there can be none. */
export function openLocalPool(): Pool | string {
  const addon = findAddon();
  return typeof addon === "string" ? addon : new LocalPool(addon);
}

/** The addon keeps this object, and so the ring and the mappings, alive until it is closed. */
export class LocalPool implements Pool, CopyEngine {
  readonly ring: Ring;
  readonly instructionSet: InstructionSet | undefined;
  onReport = (): void => {};
  private readonly addon: Addon;
  private readonly mappings = new Set<PoolMapping>();
  /** 0 once it is closed. */
  private handle: number;
  private isKeptAlive = false;

  constructor(addon: Addon) {
    const { buffer, offsetBytes, address } = allocatePages(addon, RING.BYTES, RING.SLOTS_OFFSET);
    this.addon = addon;
    this.ring = new Ring(buffer, offsetBytes);
    this.instructionSet = INSTRUCTION_SETS[addon.instructionSet()];
    this.handle = addon.openPool(address, () => this.onReport());
  }

  isAttended(): boolean {
    return true;
  }

  call(operation: number, a = 0, b = 0, c = 0): number {
    assert(this.handle !== 0, "the thread pool is closed");
    return this.addon.callPool(this.handle, operation, a, b, c);
  }

  submit(job: Uint8Array): number {
    assert(this.handle !== 0, "the thread pool is closed");
    return this.addon.submitJob(this.handle, job);
  }

  copy(region: Triple, target: Pitched, source: Pitched, done: () => void): void {
    if (this.handle !== 0) this.addon.copy(this.handle, numbersOf(region, target, source));
    done();
  }

  fill(region: Triple, target: Pitched, pattern: Uint8Array, done: () => void): void {
    if (this.handle !== 0) this.addon.fill(this.handle, numbersOf(region, target), pattern);
    done();
  }

  mapPrivate(sizeBytes: number): PoolMapping {
    const { addon } = this;
    const { GUARD_BYTES } = POOL;
    const { buffer, offsetBytes, address } = allocatePages(addon, sizeBytes, POOL.HUGE_PAGE_BYTES, GUARD_BYTES);
    const resetPages = (): void => addon.mapPrivate(address - GUARD_BYTES, sizeBytes + 2 * GUARD_BYTES);
    resetPages();
    for (const guard of [address - GUARD_BYTES, address + sizeBytes]) addon.protect(guard, GUARD_BYTES, 0);
    const mapping: PoolMapping = {
      segment: { address: address - offsetBytes, buffer, engine: this },
      offsetBytes,
      sizeBytes,
      // The memory goes back now, and its addresses when the buffer is collected.
      unmap: () => void (this.mappings.delete(mapping) && resetPages()),
    };
    this.mappings.add(mapping);
    return mapping;
  }

  mapShared(sizeBytes: number): PoolMapping {
    return this.mapPrivate(sizeBytes);
  }

  mapAtSameAddress(sizeBytes: number): PoolMapping {
    return this.mapPrivate(sizeBytes);
  }

  reserve(): boolean {
    return true;
  }

  keepAlive(needed: boolean): void {
    if (needed !== this.isKeptAlive && this.handle !== 0) this.addon.keepPoolAlive(this.handle, needed ? 1 : 0);
    this.isKeptAlive = needed;
  }

  close(): void {
    if (this.handle !== 0) this.addon.closePool(this.handle);
    this.handle = 0;
    for (const mapping of this.mappings) mapping.unmap();
  }
}

function numbersOf(region: Triple, ...boxes: Pitched[]): Float64Array {
  return Float64Array.of(...region, ...boxes.flatMap((box) => [box.offsetBytes, box.rowPitch, box.slicePitch]));
}
