// Buffers in GPU memory. An allocation gets a second copy, in the CPU device's memory, only if it is
// mapped or the CPU runs a kernel on it. Each copy tracks its stale byte ranges, so that two devices
// can work on different parts of one buffer.

import type { Triple } from "../../ir/core/kernel.ts";
import { SLACK_BYTES } from "../../ir/core/launch-block.ts";
import {
  type Allocation,
  DeviceError,
  type DeviceMemory,
  type ImageLayout,
  type RemoteBox,
  type RemoteMemory,
  type RemoteTransfer,
} from "../../runtime/device.ts";
import type { Pitched } from "../../runtime/memory/segment.ts";
import { type SegmentRange, spanBytes } from "../../runtime/memory/segment.ts";
import { defined } from "../../support/assert.ts";
import { type Range, RangeSet } from "../../support/range-set.ts";
import type { CudaContext } from "./context.ts";
import { runsOf, Staging } from "./staging.ts";
import { createTexture, type TextureObject } from "./textures.ts";

/** A typed array cannot span a buffer of several gigabytes. */
const MAX_VIEW_BYTES = 2 ** 30;
/** The host's copy is pinned once a copy of this much, and of half of it at least, is made. */
const MIN_PINNED_BYTES = 2 ** 20;
/** Pinned memory cannot be paged out, so no one buffer takes more. */
const MAX_PINNED_BYTES = 2 ** 30;

export class GpuMemory implements DeviceMemory {
  readonly open: () => CudaContext;
  readonly hostMemory: DeviceMemory;
  readonly staging: Staging;
  shortageNote: string | undefined;

  constructor(open: () => CudaContext, hostMemory: DeviceMemory) {
    this.open = open;
    this.hostMemory = hostMemory;
    this.staging = new Staging(open, hostMemory);
  }

  allocate(sizeBytes: number): GpuAllocation | undefined {
    try {
      const pointer = this.open().allocate(sizeBytes + SLACK_BYTES);
      this.shortageNote = "the GPU is out of memory";
      return pointer === undefined ? undefined : new GpuAllocation(this, pointer, sizeBytes);
    } catch (error) {
      if (!(error instanceof DeviceError)) throw error;
      this.shortageNote = error.message;
      return undefined;
    }
  }
}

export class GpuAllocation implements Allocation, RemoteMemory {
  readonly remote: RemoteMemory = this;
  readonly pointer: bigint;
  private readonly memory: GpuMemory;
  private readonly sizeBytes: number;
  private hostCopy: Allocation | undefined;
  private pinnedAddress: bigint | undefined;
  /** By the offset and layout of the image. Images that are made on a buffer share its allocation. */
  private textures: Map<string, TextureObject | undefined> | undefined;
  private readonly staleOnHost = new RangeSet();
  private readonly staleOnGpu = new RangeSet();
  private readonly mappings = new Map<object, { readonly range: Range; readonly writes: boolean }>();

  constructor(memory: GpuMemory, pointer: bigint, sizeBytes: number) {
    this.memory = memory;
    this.pointer = pointer;
    this.sizeBytes = sizeBytes;
  }

  get address(): bigint {
    return this.host.address;
  }

  get range(): SegmentRange {
    return this.host.range;
  }

  free(): void {
    const context = this.memory.open();
    for (const texture of this.textures?.values() ?? [])
      if (texture) context.release("cuTexObjectDestroy", texture.handle);
    if (this.pinnedAddress !== undefined) context.release("cuMemHostUnregister", this.pinnedAddress);
    context.release("cuMemFree_v2", this.pointer);
    this.hostCopy?.free();
  }

  /** For a 2D image in it, if the texture units can read that. */
  textureAt(offsetBytes: number, layout: ImageLayout): TextureObject | undefined {
    const key = [offsetBytes, ...Object.values(layout)].join();
    this.textures ??= new Map();
    if (!this.textures.has(key)) {
      this.textures.set(key, createTexture(this.memory.open(), this.pointer + BigInt(offsetBytes), layout));
    }
    return this.textures.get(key);
  }

  fetch({ layout, region }: RemoteBox, writes: boolean): void {
    const range = rangeOf(layout, region);
    this.refreshHost(range);
    if (writes) this.staleOnGpu.add(range);
  }

  map(key: object, box: RemoteBox, writes: boolean): void {
    this.fetch(box, writes);
    this.mappings.set(key, { range: rangeOf(box.layout, box.region), writes });
  }

  unmap(key: object): void {
    const mapping = this.mappings.get(key);
    this.mappings.delete(key);
    if (mapping?.writes) this.staleOnGpu.add(mapping.range);
  }

  transfer(transfer: RemoteTransfer, done: (failure?: string) => void): void {
    this.useOnGpu(rangeOf(transfer.box.layout, transfer.box.region), transfer.kind === "write");
    this.memory.staging.transfer(this.pointer, transfer, done);
  }

  copyFrom(source: RemoteMemory, from: Pitched, { layout, region }: RemoteBox): void {
    const origin = defined(source instanceof GpuAllocation ? source : undefined, "the source of a copy on the GPU");
    origin.useOnGpu(rangeOf(from, region), false);
    this.useOnGpu(rangeOf(layout, region), true);
    const context = this.memory.open();
    for (const [to, at, length] of runsOf(region, layout, from))
      context.copy(this.pointer + BigInt(to), origin.pointer + BigInt(at), length);
    context.finishCopies();
  }

  /** Fills the first contiguous run, then copies that run to the others. */
  fill({ layout, region }: RemoteBox, pattern: Uint8Array): void {
    this.useOnGpu(rangeOf(layout, region), true);
    const context = this.memory.open();
    const first = this.pointer + BigInt(layout.offsetBytes);
    for (const [to, , length] of runsOf(region, layout, layout)) {
      if (to === layout.offsetBytes) context.fill(first, pattern, length);
      else context.copy(this.pointer + BigInt(to), first, length);
    }
    context.finishCopies();
  }

  /** Also uploads writable mappings: programs written for CPUs launch kernels on buffers that are still mapped. */
  beforeLaunch(range: Range, writes: boolean): void {
    if (this.mappings.size > 0) {
      for (const mapping of this.mappings.values()) if (mapping.writes) this.staleOnGpu.add(mapping.range);
    }
    this.useOnGpu(range, writes);
  }

  /** Refreshes the mappings, since those programs also read the results without mapping again. */
  afterLaunch(): void {
    if (this.mappings.size > 0) for (const { range } of this.mappings.values()) this.refreshHost(range);
  }

  private get host(): Allocation {
    this.hostCopy ??= this.memory.hostMemory.allocate(this.sizeBytes);
    if (this.hostCopy) return this.hostCopy;
    throw new DeviceError(`the CPU device's memory has no room for a copy of a GPU buffer of ${this.sizeBytes} bytes`);
  }

  private useOnGpu(range: Range, writes: boolean): void {
    if (!this.staleOnGpu.isEmpty) {
      this.move(this.staleOnGpu.take(range), (context, pointer, bytes) => context.upload(pointer, bytes));
    }
    if (writes) this.staleOnHost.add(range);
  }

  private refreshHost(range: Range): void {
    this.move(this.staleOnHost.take(range), (context, pointer, bytes) => context.download(bytes, pointer));
  }

  private move(
    ranges: readonly Range[],
    copy: (context: CudaContext, pointer: bigint, bytes: Uint8Array) => void,
  ): void {
    if (ranges.length === 0) return;
    const context = this.memory.open();
    const { segment, offsetBytes } = this.range;
    for (const [first, end] of ranges) {
      const isMost = end - first >= Math.max(MIN_PINNED_BYTES, this.sizeBytes / 2);
      if (isMost && this.sizeBytes <= MAX_PINNED_BYTES) this.pinnedAddress ??= context.pin(this.range);
      for (let start = first; start < end; start += MAX_VIEW_BYTES) {
        const bytes = new Uint8Array(segment.buffer, offsetBytes + start, Math.min(end - start, MAX_VIEW_BYTES));
        copy(context, this.pointer + BigInt(start), bytes);
      }
    }
    context.finishCopies();
  }
}

function rangeOf(layout: Pitched, region: Triple): Range {
  return [layout.offsetBytes, layout.offsetBytes + spanBytes(layout, region)];
}
