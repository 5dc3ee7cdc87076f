// The descriptors of all SVM allocations, for kernels that find pointers in memory.
//
// The table stays in device memory from launch to launch, and only its changed entries are written again, so
// a launch does not pay for allocations that it never touches. It is copied on write while a launch uses it.
// A freed allocation stays in the table, and keeps its memory, in a FIFO quarantine like AddressSanitizer's.

import { type Allocation, DeviceError, type ToolMemory } from "../../../runtime/device.ts";
import type { MemoryObject, Storage } from "../../../runtime/memory/memory.ts";
import type { Resource } from "../../../runtime/objects/resource.ts";
import { defined } from "../../../support/assert.ts";
import { partitionPoint } from "../../../support/partition-point.ts";
import { bytesOf, orNoRoom, viewOf } from "../../instrument/memory.ts";
import { OBJECT } from "../layout.ts";
import type { BoundObject } from "./bind-objects.ts";
import { writeDescriptor } from "./descriptors.ts";

const QUARANTINE = { maxBytes: 64 << 20, maxCount: 4096 } as const;
/**
 * Once the table is in use, a small allocation has its shadows prepared as it is made, so that thousands of them
 * do not stall the next launch. A large one waits, since a write to all of it may make its bits unnecessary.
 */
const MAX_EAGER_BYTES = 4096;
const PURPOSE = "the checker's table of SVM allocations";
const UNUSED: BoundObject = { name: "", space: "global", sizeBytes: 0, flags: 0 };

type Bind = (buffer: MemoryObject) => BoundObject;

interface Entry {
  readonly buffer: MemoryObject;
  readonly address: bigint;
  readonly slot: number;
}

/** The table as launches see it: `capacity` descriptors, then the `count` slots in use in order of address. */
export interface SvmSnapshot {
  readonly allocation: Allocation;
  readonly capacity: number;
  count: number;
  /** By slot. */
  readonly objects: BoundObject[];
  users: number;
}

export class SvmTable {
  private readonly memory: ToolMemory;
  private readonly entries = new Map<Storage, Entry>();
  private readonly byAddress: Entry[] = [];
  private readonly freeSlots: number[] = [];
  /** Oldest first. */
  private readonly quarantine = new Set<MemoryObject>();
  private quarantinedBytes = 0;
  /** The entries whose descriptors must be written again, each with its object if that is already bound. */
  private readonly dirty = new Map<Entry, BoundObject | undefined>();
  private readonly unwritten = new Set<Entry>();
  private isOrderDirty = false;
  private snapshot: SvmSnapshot | undefined;
  private bindingKey = "";
  /** From the last launch that used the table. */
  private bind: Bind | undefined;

  constructor(memory: ToolMemory) {
    this.memory = memory;
  }

  add(buffer: MemoryObject): void {
    const entry = { buffer, address: buffer.address, slot: this.freeSlots.pop() ?? this.entries.size };
    this.entries.set(buffer.storage, entry);
    this.byAddress.splice(this.countAtOrBefore(entry.address), 0, entry);
    this.invalidate(buffer);
    this.isOrderDirty = true;
    try {
      if (buffer.sizeBytes <= MAX_EAGER_BYTES) this.dirty.set(entry, this.bind?.(buffer));
    } catch (error) {
      // The next launch tries again, and is the one to fail.
      if (!(error instanceof DeviceError)) throw error;
    }
  }

  /** The allocation that an object is in, if that is SVM. */
  allocationOf({ storage }: MemoryObject): MemoryObject | undefined {
    return this.entries.get(storage)?.buffer;
  }

  /** Calls `markWritten` for each allocation that may have gained unwritten bytes since the last call. */
  forEachUnwritten(markWritten: (buffer: MemoryObject) => void): void {
    for (const { buffer } of this.unwritten) markWritten(buffer);
    this.unwritten.clear();
  }

  isFreed(object: MemoryObject): boolean {
    return this.quarantine.has(this.allocationOf(object) ?? object);
  }

  /** The freed allocation that holds an address. */
  findFreed(address: bigint): MemoryObject | undefined {
    const entry = this.quarantine.size > 0 ? this.byAddress[this.countAtOrBefore(address) - 1] : undefined;
    return entry && address - entry.address < entry.buffer.sizeBytes && this.isFreed(entry.buffer)
      ? entry.buffer
      : undefined;
  }

  /** Notes that an object's descriptor may have changed. */
  invalidate({ storage }: MemoryObject): void {
    const entry = this.entries.get(storage);
    if (!entry) return;
    this.dirty.set(entry, undefined);
    this.unwritten.add(entry);
  }

  free(buffer: MemoryObject, quarantines: boolean): void {
    this.quarantine.add(buffer.retain());
    this.quarantinedBytes += buffer.sizeBytes;
    this.invalidate(buffer);
    for (const oldest of this.quarantine) {
      const fits = this.quarantinedBytes <= QUARANTINE.maxBytes && this.quarantine.size <= QUARANTINE.maxCount;
      if (quarantines && (fits || oldest === buffer)) break;
      this.evict(oldest);
    }
  }

  /** Releases the quarantined memory of one context, or of all. Says whether there was any. */
  emptyQuarantine(context?: Resource): boolean {
    const evicted = [...this.quarantine].filter((buffer) => buffer.context === (context ?? buffer.context));
    for (const buffer of evicted) this.evict(buffer);
    return evicted.length > 0;
  }

  /** `bindingKey` changes whenever `bind` may give other results for unchanged allocations. Throws if there is no room. */
  acquire(bindingKey: string, bind: Bind): SvmSnapshot {
    if (bindingKey !== this.bindingKey) for (const entry of this.byAddress) this.dirty.set(entry, undefined);
    this.bindingKey = bindingKey;
    this.bind = bind;
    if (!this.snapshot || this.dirty.size > 0 || this.isOrderDirty) this.update(bind);
    const snapshot = defined(this.snapshot);
    snapshot.users++;
    return snapshot;
  }

  release(snapshot: SvmSnapshot): void {
    if (--snapshot.users === 0 && snapshot !== this.snapshot) snapshot.allocation.free();
  }

  private get slotCount(): number {
    return this.entries.size + this.freeSlots.length;
  }

  private update(bind: Bind): void {
    const snapshot = this.writableSnapshot();
    const view = viewOf(snapshot.allocation);
    while (snapshot.objects.length < this.slotCount) snapshot.objects.push(UNUSED);
    for (const [{ buffer, slot }, bound] of this.dirty) {
      snapshot.objects[slot] = bound ?? bind(buffer);
      writeDescriptor(view, slot * OBJECT.bytes, snapshot.objects[slot]);
    }
    const orderOffset = snapshot.capacity * OBJECT.bytes;
    if (this.isOrderDirty)
      this.byAddress.forEach(({ slot }, index) => void view.setUint32(orderOffset + 4 * index, slot, true));
    snapshot.count = this.byAddress.length;
    this.dirty.clear();
    this.isOrderDirty = false;
  }

  private writableSnapshot(): SvmSnapshot {
    const old = this.snapshot;
    if (old && old.users === 0 && old.capacity >= this.slotCount) return old;
    const capacity = 2 ** Math.ceil(Math.log2(this.slotCount + 1));
    const allocation = orNoRoom(this.memory.allocateZeros(capacity * (OBJECT.bytes + 4)), PURPOSE);
    if (old) bytesOf(allocation).set(bytesOf(old.allocation).subarray(0, old.objects.length * OBJECT.bytes));
    if (old?.users === 0) old.allocation.free();
    this.isOrderDirty = true;
    this.snapshot = { allocation, capacity, count: 0, objects: [...(old?.objects ?? [])], users: 0 };
    return this.snapshot;
  }

  private evict(buffer: MemoryObject): void {
    const entry = defined(this.entries.get(buffer.storage));
    this.quarantine.delete(buffer);
    this.quarantinedBytes -= buffer.sizeBytes;
    this.entries.delete(buffer.storage);
    this.dirty.delete(entry);
    this.unwritten.delete(entry);
    this.byAddress.splice(this.countAtOrBefore(entry.address) - 1, 1);
    this.freeSlots.push(entry.slot);
    this.isOrderDirty = true;
    buffer.release();
  }

  private countAtOrBefore(address: bigint): number {
    return partitionPoint(this.byAddress, (entry) => entry.address <= address);
  }
}
