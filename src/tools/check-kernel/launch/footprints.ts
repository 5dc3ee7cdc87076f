// Finds from the race shadow which bytes of each memory object the last launch read and wrote.

import type { Allocation, ToolMemory } from "../../../runtime/device.ts";
import type { MemoryObject } from "../../../runtime/memory/memory.ts";
import { defined } from "../../../support/assert.ts";
import type { ByteRange, Footprint } from "../../check/kernel-checks.ts";
import { viewOf } from "../../instrument/memory.ts";
import { LIMITS, OBJECT, RECORD, STATE } from "../layout.ts";
import type { Binding, BoundObject } from "./bind-objects.ts";
import { takeTouchedRange } from "./descriptors.ts";
import type { LaunchState } from "./launch-state.ts";

/** The words whose records are copied from the device at once. */
const WORDS_PER_READ = 2 ** 15;

class RangeList {
  readonly ranges: { start: number; end: number }[] = [];

  /** `bytes` has a bit for each byte of the word at `offsetBytes`. */
  add(offsetBytes: number, bytes: number): void {
    for (let byte = 0; bytes >> byte; byte++) {
      if (!(bytes & (1 << byte))) continue;
      const last = this.ranges.at(-1);
      if (last?.end === offsetBytes + byte) last.end++;
      else this.ranges.push({ start: offsetBytes + byte, end: offsetBytes + byte + 1 });
    }
  }
}

/** Call it before any later launch starts. */
export function takeFootprints(device: ToolMemory, state: LaunchState, { objects, svm }: Binding): Footprint[] {
  const touched = new Map<MemoryObject, ByteRange & { readonly object: BoundObject }>();
  const collect = (descriptors: Allocation, offset: number, bound: readonly BoundObject[]): void => {
    const view = viewOf(descriptors);
    for (let index = 0; index < bound.length; index++) {
      const range = takeTouchedRange(view, offset + index * OBJECT.bytes);
      const memory = range && bound[index].memory;
      if (!memory || memory.isDestroyed) continue;
      const { start, end } = touched.get(memory) ?? range;
      touched.set(memory, { object: bound[index], start: Math.min(start, range.start), end: Math.max(end, range.end) });
    }
  };
  collect(state.allocation, STATE.bytes, objects);
  if (svm) collect(svm.allocation, 0, svm.objects);
  const { address, sizeBytes } = state.usedSpills;
  const reader = { device, oldest: state.oldest, spills: new Uint32Array(device.read(address, sizeBytes).buffer) };
  return [...touched].map(([memory, range]) => ({ memory, ...readRanges(reader, range.object, range) }));
}

interface Reader {
  readonly device: ToolMemory;
  readonly oldest: number;
  /** Here and below, a record is two elements, with its lower word first. */
  readonly spills: Uint32Array;
}

function readRanges(
  { device, oldest, spills }: Reader,
  { address, memory, raceShadow = 0, planeBytes = 0 }: BoundObject,
  touched: ByteRange,
): Omit<Footprint, "memory"> {
  const [read, written] = [new RangeList(), new RangeList()];
  const phase = Number(address) % 4;
  const endWord = Math.ceil((phase + touched.end) / 4);
  for (let firstWord = Math.floor((phase + touched.start) / 4); firstWord < endWord; firstWord += WORDS_PER_READ) {
    const count = Math.min(WORDS_PER_READ, endWord - firstWord);
    const start = Number(address) + raceShadow + firstWord * LIMITS.RECORD_BYTES;
    const readPlane = (at: number): Uint32Array =>
      new Uint32Array(device.read(BigInt(at), count * LIMITS.RECORD_BYTES).buffer);
    const heads = readPlane(start);
    let seconds: Uint32Array | undefined;
    for (let at = 0; at < 2 * count; at += 2) {
      if (heads[at + 1] < oldest) continue;
      let [readBytes, writtenBytes] = [bytesIf(heads[at], 0), bytesIf(heads[at], RECORD.WRITES)];
      if (heads[at] & RECORD.HAS_MORE) {
        seconds ??= readPlane(start + planeBytes);
        const isSpilled = (heads[at] & RECORD.BYTES) === 0;
        const [records, first] = isSpilled ? [spills, 2 * LIMITS.SPILL_RECORDS * seconds[at]] : [seconds, at];
        for (let record = first; record < first + 2 * (isSpilled ? LIMITS.SPILL_RECORDS : 1); record += 2) {
          readBytes |= bytesIf(records[record], 0);
          writtenBytes |= bytesIf(records[record], RECORD.WRITES);
        }
      }
      const offsetBytes = defined(memory).offsetBytes + 4 * firstWord + 2 * at - phase;
      read.add(offsetBytes, readBytes);
      written.add(offsetBytes, writtenBytes);
    }
  }
  return { read: read.ranges, written: written.ranges };
}

function bytesIf(record: number, writes: number): number {
  return (record & RECORD.WRITES) === writes ? record & RECORD.BYTES : 0;
}
