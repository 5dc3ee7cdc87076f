// Buffers, and what they have in common with images. A memory object is a window on a `Storage`,
// which sub-buffers and images made from buffers share with their parent.

import type { Triple } from "../../ir/core/kernel.ts";
import * as CL from "../constants.ts";
import type { Allocation, DeviceMemory, LaunchArgument, MemoryRange } from "../device.ts";
import { Resource } from "../objects/resource.ts";
import type { HostMemory } from "./host-memory.ts";
import type { Pitched } from "./segment.ts";

/** What a memory object needs of its context. */
export interface MemoryContext extends Resource {
  readonly hostCopies: { add(storage: Storage): void; delete(storage: Storage): void };
  readonly memory: DeviceMemory;
  wrapHostMemory(address: bigint, sizeBytes: number): Allocation | undefined;
}

/** What every command but a launch reads or writes. A plain range has one row. The offset is within `memory`. */
export interface Box extends Pitched {
  readonly memory: MemoryObject;
  /** Bytes in a row, rows in a slice, and slices. */
  readonly region: Triple;
}

export function rangeOf(memory: MemoryObject, offsetBytes = 0, sizeBytes = memory.sizeBytes - offsetBytes): Box {
  return { memory, offsetBytes, rowPitch: sizeBytes, slicePitch: sizeBytes, region: [sizeBytes, 1, 1] };
}

/** The host's memory that some storage is a copy of; see commands/host-copies.ts. */
export interface HostCopy {
  readonly host: HostMemory;
  /** Of the first object that was made on it. */
  readonly contents: Box;
}

/** Of an allocation of unified shared memory. */
export interface UsmTraits {
  readonly type: "host" | "device" | "shared";
  /** These two are for queries. The handle is 0 if it has no device. */
  readonly device: number;
  readonly flags: number;
}

export class Storage {
  readonly allocation: Allocation;
  /** For CL_MEM_USE_HOST_PTR, unless the allocation is the host's memory itself. */
  hostCopy: HostCopy | undefined;
  /** The objects without a parent that lie in it. */
  owners = 0;
  /** Whether clSVMAlloc made it. */
  isSvm = false;
  /** It was filled when it was made, by no command and with no CL_MEM_*_HOST_PTR flag. */
  isPrefilled = false;
  /** It is SVM that the host may access at any time, without a map. */
  isFineGrained = false;
  /** The allocation is the host's own memory, which it may also access without a map. */
  isOnHost = false;
  usm: UsmTraits | undefined;

  constructor(allocation: Allocation) {
    this.allocation = allocation;
  }

  /** The host's pointer to its first byte. For USM on a GPU, that is the GPU's own, since kernels find it in memory. */
  get address(): bigint {
    const { hostCopy, usm, allocation } = this;
    return hostCopy?.host.address ?? (usm && allocation.remote?.pointer) ?? allocation.address;
  }
}

export interface NewStorage {
  readonly storage: Storage;
  readonly offsetBytes: number;
}

/** Where a new memory object lies: in storage of which it is then an owner, or inside another object. */
export type Placement = NewStorage | { readonly parent: MemoryObject; readonly offsetBytes: number };

export interface MemoryOptions {
  /** CL_MEM_* bits. */
  readonly flags?: number;
  /** As the host program gave them, for queries. */
  readonly properties?: readonly bigint[];
}

export interface Mapping {
  readonly box: Box;
  /** The host's pointer to the box. */
  readonly address: bigint;
  /** CL_MAP_* bits. */
  readonly flags: number;
}

export abstract class MemoryObject extends Resource {
  readonly context: MemoryContext;
  readonly storage: Storage;
  readonly parent: MemoryObject | undefined;
  /** In the storage. */
  readonly offsetBytes: number;
  readonly sizeBytes: number;
  readonly flags: number;
  readonly properties: readonly bigint[];
  /** Those for which no unmap has been enqueued, oldest first. */
  readonly mappings: Mapping[] = [];
  /** What a kernel is given for it. */
  abstract readonly argument: LaunchArgument;
  /** All of its contents, without the padding that an image may have. */
  abstract readonly contents: Box;

  constructor(context: MemoryContext, placement: Placement, sizeBytes: number, options: MemoryOptions) {
    super();
    this.context = context.retain();
    this.parent = "parent" in placement ? placement.parent.retain() : undefined;
    this.storage = "parent" in placement ? placement.parent.storage : placement.storage;
    if (!this.parent) this.storage.owners++;
    this.offsetBytes = (this.parent?.offsetBytes ?? 0) + placement.offsetBytes;
    this.sizeBytes = sizeBytes;
    this.flags = options.flags ?? CL.MEM_READ_WRITE;
    this.properties = options.properties ?? [];
  }

  /** The host's pointer to its first byte. */
  get address(): bigint {
    return this.storage.address + BigInt(this.offsetBytes);
  }

  protected get range(): MemoryRange {
    return { allocation: this.storage.allocation, offsetBytes: this.offsetBytes, sizeBytes: this.sizeBytes };
  }

  /** Makes a new object, which has no parent, a cached copy of `host`. */
  useHostMemory(host: HostMemory): void {
    this.storage.hostCopy ??= { host, contents: this.contents };
    this.context.hostCopies.add(this.storage);
  }

  beginMapping(box: Box, flags: number): Mapping {
    const mapping = { box, flags, address: this.address + BigInt(box.offsetBytes) };
    this.mappings.push(mapping);
    return mapping;
  }

  /** Ends the oldest mapping at `address`, if there is one. */
  endMapping(address: bigint): Mapping | undefined {
    const index = this.mappings.findIndex((mapping) => mapping.address === address);
    return index < 0 ? undefined : this.mappings.splice(index, 1)[0];
  }

  protected destroy(): void {
    this.parent?.release();
    if (!this.parent && --this.storage.owners === 0) {
      this.context.hostCopies.delete(this.storage);
      this.storage.allocation.free();
    }
    this.context.release();
  }
}

/** New storage, or undefined when there is no room. */
export function place(memory: DeviceMemory, sizeBytes: number): NewStorage | undefined {
  const allocation = memory.allocate(sizeBytes);
  return allocation && { storage: new Storage(allocation), offsetBytes: 0 };
}

/** The host's own memory, or undefined if kernels cannot reach that. */
export function placeOnHost(context: MemoryContext, address: bigint, sizeBytes: number): NewStorage | undefined {
  const allocation = context.wrapHostMemory(address, sizeBytes);
  if (!allocation) return undefined;
  const storage = new Storage(allocation);
  storage.isOnHost = true;
  return { storage, offsetBytes: 0 };
}

export class BufferObject extends MemoryObject {
  readonly argument: LaunchArgument = { kind: "buffer", memory: this.range };
  readonly contents: Box = rangeOf(this);

  /** Undefined when there is no room. */
  static create(context: MemoryContext, sizeBytes: number, options: MemoryOptions = {}): BufferObject | undefined {
    const placement = place(context.memory, sizeBytes);
    return placement && new BufferObject(context, placement, sizeBytes, options);
  }

  subBuffer(offsetBytes: number, sizeBytes: number, options: MemoryOptions = {}): BufferObject {
    return new BufferObject(this.context, { parent: this, offsetBytes }, sizeBytes, options);
  }
}
