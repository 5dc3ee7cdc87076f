// Transfers rectangular regions between the host program and a GPU, in chunks, through one staging
// buffer that the host program can access and the driver has pinned.

import type { Triple } from "../../ir/core/kernel.ts";
import { DeviceError, type DeviceMemory, type RemoteTransfer } from "../../runtime/device.ts";
import type { Pitched } from "../../runtime/memory/segment.ts";
import { packed, type SegmentRange, spanBytes } from "../../runtime/memory/segment.ts";
import type { CudaContext } from "./context.ts";

const STAGING_BYTES = 16 << 20;

interface Chunk {
  readonly region: Triple;
  readonly host: Pitched;
  readonly gpu: Pitched;
}

interface Job {
  readonly pointer: bigint;
  readonly transfer: RemoteTransfer;
  readonly chunks: Iterator<Chunk>;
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
    this.jobs.push({ pointer, transfer, chunks: chunksOf(transfer), done });
    this.pump();
  }

  /**
   * Runs the queued transfers. The host's copy may complete synchronously, so this is a loop and guards
   * against re-entry.
   */
  private pump(): void {
    if (this.isPumping) return;
    this.isPumping = true;
    while (!this.isBusy && this.jobs.length > 0) {
      const next = this.jobs[0].chunks.next();
      if (next.done) this.jobs.shift()?.done();
      else this.attempt(() => this.move(this.jobs[0], next.value));
    }
    this.isPumping = false;
  }

  private attempt(step: () => void): void {
    try {
      step();
    } catch (error) {
      if (!(error instanceof DeviceError)) throw error;
      this.isBusy = false;
      this.jobs.shift()?.done(error.message);
    }
  }

  private move({ pointer, transfer: { kind, host } }: Job, chunk: Chunk): void {
    const context = this.open();
    const { segment, offsetBytes } = this.pin(context);
    const staged = packed(chunk.region, offsetBytes);
    const copyOverBus = (): void => {
      for (const [stagedOffset, gpuOffset, length] of runsOf(chunk.region, staged, chunk.gpu)) {
        const bytes = new Uint8Array(segment.buffer, stagedOffset, length);
        if (kind === "write") context.upload(pointer + BigInt(gpuOffset), bytes);
        else context.download(bytes, pointer + BigInt(gpuOffset));
      }
      context.finishCopies();
    };
    const copied = (): void => {
      if (kind === "write") this.attempt(copyOverBus);
      this.isBusy = false;
      this.pump();
    };
    const copy = { region: chunk.region, host: chunk.host, segment, device: staged };
    if (kind === "read") copyOverBus();
    this.isBusy = true;
    if (kind === "read") host.copyFromDevice(copy, copied);
    else host.copyToDevice(copy, copied);
  }

  private pin(context: CudaContext): SegmentRange {
    if (this.pinned) return this.pinned;
    const range = this.hostMemory.allocate(STAGING_BYTES)?.range;
    if (!range) throw new DeviceError("the CPU device's memory has no room to stage a transfer to the GPU");
    // If the driver will not pin it, copies still work, at a lower speed.
    context
      .enter()
      .status(
        "cuMemHostRegister_v2",
        new Uint8Array(range.segment.buffer, range.offsetBytes, STAGING_BYTES),
        STAGING_BYTES,
        0,
      );
    this.pinned = range;
    return range;
  }
}

function* chunksOf({ box, hostLayout }: RemoteTransfer): Generator<Chunk> {
  const [length, rows, slices] = joinRows(box.region, box.layout, hostLayout);
  const rowsAtATime = Math.max(1, Math.floor(STAGING_BYTES / length));
  for (let z = 0; z < slices; z++) {
    for (let y = 0; y < rows; y += rowsAtATime) {
      for (let x = 0; x < length; x += STAGING_BYTES) {
        const region: Triple = [Math.min(STAGING_BYTES, length - x), Math.min(rowsAtATime, rows - y), 1];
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
