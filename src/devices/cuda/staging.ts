// Transfers rectangular regions between the host program and a GPU, in chunks, through a staging buffer that the host
// program can access and the driver has pinned. It is double-buffered: one chunk crosses the bus while the host program
// copies the next.

import type { Triple } from "../../ir/core/kernel.ts";
import { DeviceError, type DeviceMemory, type RemoteTransfer } from "../../runtime/device.ts";
import type { Transfer } from "../../runtime/memory/host-memory.ts";
import type { Pitched } from "../../runtime/memory/segment.ts";
import { packed, type SegmentRange, spanBytes } from "../../runtime/memory/segment.ts";
import type { CudaContext } from "./context.ts";

/** Smaller chunks overlap more, but each has to wake the threads that copy it. */
const CHUNK_BYTES = 8 << 20;

interface Chunk {
  readonly region: Triple;
  readonly host: Pitched;
  readonly gpu: Pitched;
}

interface Job {
  /** Each step ends with a copy for the host program to make. */
  readonly steps: Iterator<Transfer>;
  readonly transfer: RemoteTransfer;
  readonly done: (failure?: string) => void;
}

/** The runs of a region that are contiguous in both layouts, as (offset in `a`, offset in `b`, length). */
export function* runsOf(region: Triple, a: Pitched, b: Pitched): Generator<[number, number, number]> {
  const [length, rows, slices] = joinRows(region, a, b);
  for (let z = 0; z < slices; z++) {
    for (let y = 0; y < rows; y++) yield [offsetBy(a, 0, y, z).offsetBytes, offsetBy(b, 0, y, z).offsetBytes, length];
  }
}

export class Staging {
  private readonly open: () => CudaContext;
  private readonly hostMemory: DeviceMemory;
  private readonly jobs: Job[] = [];
  private pinned: SegmentRange | undefined;
  private isBusy = false;
  private isPumping = false;

  constructor(open: () => CudaContext, hostMemory: DeviceMemory) {
    this.open = open;
    this.hostMemory = hostMemory;
  }

  transfer(pointer: bigint, transfer: RemoteTransfer, done: Job["done"]): void {
    this.jobs.push({ steps: this.stepsOf(pointer, transfer), transfer, done });
    this.pump();
  }

  /**
   * Runs the queued transfers. The host's copy may complete synchronously, so this is a loop and guards
   * against re-entry.
   */
  private pump(): void {
    if (this.isPumping) return;
    this.isPumping = true;
    while (!this.isBusy && this.jobs.length > 0) this.advance(this.jobs[0]);
    this.isPumping = false;
  }

  private advance({ steps, transfer: { kind, host }, done }: Job): void {
    let failure: string | undefined;
    try {
      const next = steps.next();
      if (!next.done) {
        this.isBusy = true;
        if (kind === "read") host.copyFromDevice(next.value, this.resume);
        else host.copyToDevice(next.value, this.resume);
        return;
      }
    } catch (error) {
      if (!(error instanceof DeviceError)) throw error;
      failure = error.message;
    }
    this.jobs.shift();
    done(failure);
  }

  private readonly resume = (): void => {
    this.isBusy = false;
    this.pump();
  };

  private *stepsOf(pointer: bigint, transfer: RemoteTransfer): Generator<Transfer> {
    const context = this.open();
    const { segment, offsetBytes } = this.pin(context);
    const isWrite = transfer.kind === "write";
    let previous: Transfer | undefined;
    let half = 0;
    for (const { region, host, gpu } of chunksOf(transfer)) {
      const copy = { region, host, segment, device: packed(region, offsetBytes + half * CHUNK_BYTES) };
      if (isWrite) yield copy;
      if (previous) context.finishCopies();
      for (const [stagedOffset, gpuOffset, length] of runsOf(region, copy.device, gpu)) {
        const bytes = new Uint8Array(segment.buffer, stagedOffset, length);
        if (isWrite) context.upload(pointer + BigInt(gpuOffset), bytes);
        else context.download(bytes, pointer + BigInt(gpuOffset));
      }
      if (!isWrite && previous) yield previous;
      previous = copy;
      half = 1 - half;
    }
    context.finishCopies();
    if (!isWrite && previous) yield previous;
  }

  private pin(context: CudaContext): SegmentRange {
    if (this.pinned) return this.pinned;
    const range = this.hostMemory.allocate(2 * CHUNK_BYTES)?.range;
    if (!range) throw new DeviceError("the CPU device's memory has no room to stage a transfer to the GPU");
    // If the driver will not pin it, copies still work, at a lower speed.
    context.pin(range);
    this.pinned = range;
    return range;
  }
}

function* chunksOf({ box, hostLayout }: RemoteTransfer): Generator<Chunk> {
  const [length, rows, slices] = joinRows(box.region, box.layout, hostLayout);
  const rowsAtATime = Math.max(1, Math.floor(CHUNK_BYTES / length));
  for (let z = 0; z < slices; z++) {
    for (let y = 0; y < rows; y += rowsAtATime) {
      for (let x = 0; x < length; x += CHUNK_BYTES) {
        const region: Triple = [Math.min(CHUNK_BYTES, length - x), Math.min(rowsAtATime, rows - y), 1];
        yield { region, host: offsetBy(hostLayout, x, y, z), gpu: offsetBy(box.layout, x, y, z) };
      }
    }
  }
}

function joinRows(region: Triple, a: Pitched, b: Pitched): Triple {
  const total = region[0] * region[1] * region[2];
  return spanBytes(a, region) === total && spanBytes(b, region) === total ? [total, 1, 1] : region;
}

function offsetBy(layout: Pitched, x: number, y: number, z: number): Pitched {
  const { rowPitch, slicePitch } = layout;
  return { offsetBytes: layout.offsetBytes + x + y * rowPitch + z * slicePitch, rowPitch, slicePitch };
}
