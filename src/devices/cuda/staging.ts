// Moves boxes of bytes between the host program and a GPU, a piece at a time, through one buffer that
// the program can reach and the driver has pinned.

import type { Triple } from "../../ir/core/kernel.ts";
import { DeviceError, type DeviceMemory, type RemoteTransfer, type SegmentRange } from "../../runtime/device.ts";
import { packed, spanBytes } from "../../runtime/memory/box.ts";
import type { Pitched } from "../../runtime/memory/host-memory.ts";
import type { Session } from "./session.ts";

const STAGING_BYTES = 16 << 20;

interface Piece {
  readonly region: Triple;
  readonly host: Pitched;
  readonly gpu: Pitched;
}

interface Job {
  readonly pointer: bigint;
  readonly transfer: RemoteTransfer;
  readonly pieces: Iterator<Piece>;
  readonly done: (failure?: string) => void;
}

/** The stretches of a box that have no gap in either of two layouts: where each is in both, and its length. */
export function* runsOf(region: Triple, a: Pitched, b: Pitched): Generator<[number, number, number]> {
  const [length, rows, slices] = joinRows(region, a, b);
  for (let z = 0; z < slices; z++) {
    for (let y = 0; y < rows; y++) yield [moved(a, 0, y, z).offsetBytes, moved(b, 0, y, z).offsetBytes, length];
  }
}

export class Staging {
  private readonly open: () => Session;
  private readonly hostMemory: DeviceMemory;
  private readonly jobs: Job[] = [];
  private pinned: SegmentRange | undefined;
  private isBusy = false;
  private isPumping = false;

  constructor(open: () => Session, hostMemory: DeviceMemory) {
    this.open = open;
    this.hostMemory = hostMemory;
  }

  transfer(pointer: bigint, transfer: RemoteTransfer, done: Job["done"]): void {
    this.jobs.push({ pointer, transfer, pieces: piecesOf(transfer), done });
    this.pump();
  }

  /** The host may copy at once or later; either way this loops instead of recursing. */
  private pump(): void {
    if (this.isPumping) return;
    this.isPumping = true;
    while (!this.isBusy && this.jobs.length > 0) {
      const next = this.jobs[0].pieces.next();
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

  private move({ pointer, transfer: { kind, host } }: Job, piece: Piece): void {
    const session = this.open();
    const { segment, offsetBytes } = this.pin(session);
    const staged = packed(piece.region, offsetBytes);
    const crossBus = (): void => {
      for (const [here, there, length] of runsOf(piece.region, staged, piece.gpu)) {
        const bytes = new Uint8Array(segment.buffer, here, length);
        if (kind === "write") session.upload(pointer + BigInt(there), bytes);
        else session.download(bytes, pointer + BigInt(there));
      }
      session.finishCopies();
    };
    const copied = (): void => {
      if (kind === "write") this.attempt(crossBus);
      this.isBusy = false;
      this.pump();
    };
    const copy = { region: piece.region, host: piece.host, segment, device: staged };
    if (kind === "read") crossBus();
    this.isBusy = true;
    if (kind === "read") host.copyFromDevice(copy, copied);
    else host.copyToDevice(copy, copied);
  }

  private pin(session: Session): SegmentRange {
    if (this.pinned) return this.pinned;
    const range = this.hostMemory.allocate(STAGING_BYTES)?.range;
    if (!range) throw new DeviceError("the CPU device's memory has no room to stage a transfer to the GPU");
    // If the driver will not pin it, copies still work, at a lower speed.
    session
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

function* piecesOf({ box, hostLayout }: RemoteTransfer): Generator<Piece> {
  const [length, rows, slices] = joinRows(box.region, box.layout, hostLayout);
  const rowsAtATime = Math.max(1, Math.floor(STAGING_BYTES / length));
  for (let z = 0; z < slices; z++) {
    for (let y = 0; y < rows; y += rowsAtATime) {
      for (let x = 0; x < length; x += STAGING_BYTES) {
        const region: Triple = [Math.min(STAGING_BYTES, length - x), Math.min(rowsAtATime, rows - y), 1];
        yield { region, host: moved(hostLayout, x, y, z), gpu: moved(box.layout, x, y, z) };
      }
    }
  }
}

function joinRows(region: Triple, a: Pitched, b: Pitched): Triple {
  const total = region[0] * region[1] * region[2];
  return spanBytes(a, region) === total && spanBytes(b, region) === total ? [total, 1, 1] : region;
}

function moved(layout: Pitched, x: number, y: number, z: number): Pitched {
  const { rowPitch, slicePitch } = layout;
  return { offsetBytes: layout.offsetBytes + x + y * rowPitch + z * slicePitch, rowPitch, slicePitch };
}
