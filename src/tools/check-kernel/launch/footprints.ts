// Finds from the race shadow which bytes of each memory object the last launch read and wrote.

import type { Allocation } from "../../../runtime/device.ts";
import type { MemoryObject } from "../../../runtime/memory/memory.ts";
import type { ByteRange, Footprint } from "../../check/kernel-checks.ts";
import { viewOf } from "../../instrument/memory.ts";
import type { DeviceChecker } from "../device-checker.ts";
import { LIMITS, OBJECT, RECORD, STATE } from "../layout.ts";
import type { Binding, BoundObject } from "./bind-objects.ts";
import { takeTouchedRange } from "./descriptors.ts";
import type { LaunchState } from "./launch-state.ts";

const ENTRY_WORDS = LIMITS.SHADOW_ENTRY_BYTES / 4;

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
export function takeFootprints(
  checker: DeviceChecker,
  state: LaunchState,
  { objects, svm }: Binding,
  firstSerial: number,
): Footprint[] {
  const touched = new Map<MemoryObject, ByteRange>();
  const collect = (descriptors: Allocation, offset: number, bound: readonly BoundObject[]): void => {
    const view = viewOf(descriptors);
    for (let index = 0; index < bound.length; index++) {
      const range = takeTouchedRange(view, offset + index * OBJECT.bytes);
      const memory = range && bound[index].memory;
      if (!memory || memory.isDestroyed) continue;
      const { start, end } = touched.get(memory) ?? range;
      touched.set(memory, { start: Math.min(start, range.start), end: Math.max(end, range.end) });
    }
  };
  collect(state.allocation, STATE.bytes, objects);
  if (svm) collect(svm.allocation, 0, svm.objects);
  return [...touched].flatMap(([memory, range]) => {
    const shadow = checker.memory.shadowsOf(memory.storage.allocation)?.raceShadow;
    return shadow ? footprintOf(memory, range, shadow.allocation, checker.spills, firstSerial) : [];
  });
}

function footprintOf(
  memory: MemoryObject,
  touched: ByteRange,
  raceShadow: Allocation,
  spills: Allocation | undefined,
  firstSerial: number,
): Footprint {
  const [inShadow, inSpills] = [wordsOf(raceShadow), spills ? wordsOf(spills) : new Uint32Array()];
  const [read, written] = [new RangeList(), new RangeList()];
  const end = Math.ceil((memory.offsetBytes + touched.end) / 4);
  for (let entry = Math.floor((memory.offsetBytes + touched.start) / 4); entry < end; entry++) {
    const at = entry * ENTRY_WORDS;
    const isSpilled = inShadow[at + 1] >= firstSerial && (inShadow[at] & RECORD.BYTES) === 0;
    const words = isSpilled ? inSpills : inShadow;
    const first = isSpilled ? inShadow[at + 2] * 2 * LIMITS.SPILL_RECORDS : at;
    let [readBytes, writtenBytes] = [0, 0];
    for (let record = first; record < first + (isSpilled ? 2 * LIMITS.SPILL_RECORDS : ENTRY_WORDS); record += 2) {
      if (words[record + 1] < firstSerial) continue;
      if (words[record] & RECORD.WRITES) writtenBytes |= words[record] & RECORD.BYTES;
      else readBytes |= words[record] & RECORD.BYTES;
    }
    read.add(4 * entry, readBytes);
    written.add(4 * entry, writtenBytes);
  }
  return { memory, read: read.ranges, written: written.ranges };
}

function wordsOf({ range }: Allocation): Uint32Array {
  return new Uint32Array(range.segment.buffer, range.offsetBytes, range.sizeBytes / 4);
}
