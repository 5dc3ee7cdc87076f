// Encodes objects as the `Object` records that instrumented code reads.

import type { ByteRange } from "../../check/kernel-checks.ts";
import { OBJECT, OBJECT_FLAGS } from "../layout.ts";
import type { BoundObject } from "./bind-objects.ts";

/** `mappedAddress` is where the object's `Mapped` records are, if it is given any. */
export function writeDescriptor(view: DataView, at: number, object: BoundObject, mappedAddress = 0): void {
  const { sizeBytes, flags, mapped = [] } = object;
  const set = (field: number, value = 0): void => view.setUint32(at + field, value, true);
  const mayRead =
    !(flags & (OBJECT_FLAGS.NO_READS | OBJECT_FLAGS.IS_FREED)) && !mapped.some(({ isForWriting }) => isForWriting);
  const mayWrite = !(flags & (OBJECT_FLAGS.NO_WRITES | OBJECT_FLAGS.IS_FREED)) && mapped.length === 0;
  set(OBJECT.at.size, sizeBytes);
  set(OBJECT.at.read_limit, mayRead ? sizeBytes : 0);
  set(OBJECT.at.write_limit, mayWrite ? sizeBytes : 0);
  set(OBJECT.at.flags, flags);
  set(OBJECT.at.bits, object.bits);
  set(OBJECT.at.tags, object.tags);
  set(OBJECT.at.race_shadow, object.raceShadow);
  set(OBJECT.at.extent, object.extent);
  set(OBJECT.at.clock, object.clock);
  set(OBJECT.at.argument_offset, object.argumentOffset);
  set(OBJECT.at.mapped_count, mappedAddress && mapped.length);
  set(OBJECT.at.mapped, mappedAddress);
  if (object.address) view.setBigUint64(at + OBJECT.at.address, object.address, true);
}

/** The smallest range of the object that holds all that a launch accessed, if it accessed any. Resets it. */
export function takeTouchedRange(view: DataView, at: number): ByteRange | undefined {
  const end = view.getUint32(at + OBJECT.at.touched_end, true);
  if (end === 0) return undefined;
  const start = ~view.getUint32(at + OBJECT.at.inverted_touched_start, true) >>> 0;
  for (const field of [OBJECT.at.touched_end, OBJECT.at.inverted_touched_start]) view.setUint32(at + field, 0, true);
  return { start, end };
}
