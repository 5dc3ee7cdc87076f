// Which bytes of an allocation have been written. A list of ranges says so for as long as only the host has written
// it. A kernel needs a bitmap, which is committed as it is touched, and freed once every bit is set.

import { alignUp } from "../../../ir/core/launch-block.ts";
import type { Allocation, ToolMemory } from "../../../runtime/device.ts";
import { RangeSet } from "../../../support/range-set.ts";
import type { ByteRange } from "../../check/kernel-checks.ts";
import { bytesOf, orNoRoom } from "../../instrument/memory.ts";
import type { LaunchQueue } from "./launch-queue.ts";

/** After a launch that may fill so large a bitmap, the next waits to see whether it can be freed. */
export const LARGE_BITMAP_BYTES = 2 ** 26;
const WRITTEN = 0xff;
const MAX_RANGES = 256;
/** A typed array cannot span all of a large bitmap. */
const WINDOW_BYTES = 2 ** 30;

export class DefinednessBits {
  private readonly memory: ToolMemory;
  private readonly queue: LaunchQueue;
  private readonly sizeBytes: number;
  /** Empty while there is a bitmap. */
  private readonly unwritten = new RangeSet();
  private bitmap: Allocation | undefined;
  /** In the bitmap, every byte before this is written. */
  private frontier = 0;
  /** Is called when the bitmap that `open` gave ceases to be valid. */
  onFree: (() => void) | undefined;

  constructor(memory: ToolMemory, queue: LaunchQueue, sizeBytes: number) {
    this.memory = memory;
    this.queue = queue;
    this.sizeBytes = sizeBytes;
    this.unwritten.add([0, sizeBytes]);
  }

  /** Gives the bitmap, or undefined if all bytes are written. Throws if there is no room. */
  open(): Allocation | undefined {
    this.settle();
    if (this.unwritten.isEmpty) return this.bitmap;
    const purpose = "the checker's record of written bytes; use less data, or disable uninitialized";
    return orNoRoom(this.createBitmap(), purpose);
  }

  /** May be false of a written range that lies past the bitmap's first gap. */
  isWritten(start: number, end: number): boolean {
    this.settle();
    if (this.bitmap) return end <= this.frontier;
    return this.unwritten.isEmpty || this.unwritten.within([start, end]).length === 0;
  }

  /** Frees the bitmap if it has become full. Kernels only ever set bits, so in all this looks at each word once. */
  settle(): void {
    const { bitmap } = this;
    if (!bitmap) return;
    for (const window of windowsOf(bitmap, this.frontier - (this.frontier % 4), bitmap.range.sizeBytes)) {
      const words = new Int32Array(window.bytes.buffer, window.bytes.byteOffset, window.bytes.length / 4);
      let at = 0;
      while (at < words.length && words[at] === -1) at++;
      this.frontier = window.start + 4 * at;
      if (at < words.length) return;
    }
    this.free();
  }

  free(): void {
    const { bitmap } = this;
    this.bitmap = undefined;
    if (!bitmap) return;
    this.queue.afterThoseInFlight(() => bitmap.free());
    this.onFree?.();
  }

  markWritten(start: number, end: number): void {
    if (start === 0 && end >= this.sizeBytes) this.free();
    if (this.bitmap) fill(this.bitmap, WRITTEN, start, end);
    else this.unwritten.take([start, end]);
    if (this.unwritten.count > MAX_RANGES) this.createBitmap();
  }

  /** If there is no room for a bitmap, the bytes count as written. */
  copyFrom(source: DefinednessBits, from: number, to: number, sizeBytes: number): void {
    source.settle();
    if (source.bitmap && source.frontier < from + sizeBytes) {
      const bitmap = this.bitmap ?? this.createBitmap();
      if (!bitmap) this.markWritten(to, to + sizeBytes);
      for (const { start, bytes } of bitmap ? windowsOf(bitmap, to, to + sizeBytes) : []) {
        bytes.set(bytesOf(source.bitmap, start + from - to, start + from - to + bytes.length));
      }
      this.frontier = Math.min(this.frontier, to);
      return;
    }
    const gaps = source.unwritten.within([from, from + sizeBytes]);
    this.markWritten(to, to + sizeBytes);
    for (const [start, end] of gaps) this.markUnwritten(start + to - from, end + to - from);
  }

  *unwrittenRanges(from: number, to: number): Iterable<ByteRange> {
    this.settle();
    for (const [start, end] of this.unwritten.within([from, to])) yield { start, end };
    for (const { start, bytes } of this.bitmap ? windowsOf(this.bitmap, Math.max(from, this.frontier), to) : []) {
      for (let at = 0; at < bytes.length; at++) {
        if (bytes[at] === WRITTEN) continue;
        const first = at;
        while (at < bytes.length && bytes[at] !== WRITTEN) at++;
        yield { start: start + first, end: start + at };
      }
    }
  }

  markUnwritten(start: number, end: number): void {
    if (this.bitmap) fill(this.bitmap, 0, start, end);
    else this.unwritten.add([start, end]);
    this.frontier = Math.min(this.frontier, start);
    if (this.unwritten.count > MAX_RANGES) this.createBitmap();
  }

  private createBitmap(): Allocation | undefined {
    const bitmap = this.memory.allocateZeros(alignUp(this.sizeBytes, 4));
    if (!bitmap) return undefined;
    let written = 0;
    for (const [start, end] of this.unwritten.take([0, this.sizeBytes])) {
      fill(bitmap, WRITTEN, written, start);
      written = end;
    }
    fill(bitmap, WRITTEN, written, bitmap.range.sizeBytes);
    this.frontier = 0;
    this.bitmap = bitmap;
    return bitmap;
  }
}

function* windowsOf(bitmap: Allocation, from: number, to: number): Iterable<{ start: number; bytes: Uint8Array }> {
  for (let start = from; start < to; start += WINDOW_BYTES) {
    yield { start, bytes: bytesOf(bitmap, start, Math.min(start + WINDOW_BYTES, to)) };
  }
}

function fill(bitmap: Allocation, value: number, from: number, to: number): void {
  for (const { bytes } of windowsOf(bitmap, from, to)) bytes.fill(value);
}
