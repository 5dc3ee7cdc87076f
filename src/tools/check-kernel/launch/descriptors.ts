// Encodes objects as the `Object` records that instrumented code reads.

import type { ByteRange } from "../../check/kernel-checks.ts";
import { OBJECT, OBJECT_FLAGS } from "../layout.ts";
import type { BoundObject } from "./bind-objects.ts";

/** `mappedAddress` is where the object's `Mapped` records are, if it is given any. */
export function writeDescriptor(view: DataView, at: number, object: BoundObject, mappedAddress = 0): void {
  const { sizeBytes, flags, mapped = [] } = object;
  const set = (field: number, value = 0): void => setLong(view, at + field, value);
  const mayRead =
    !(flags & (OBJECT_FLAGS.NO_READS | OBJECT_FLAGS.IS_FREED)) && !mapped.some(({ isForWriting }) => isForWriting);
  const mayWrite = !(flags & (OBJECT_FLAGS.NO_WRITES | OBJECT_FLAGS.IS_FREED)) && mapped.length === 0;
  set(OBJECT.at.size, sizeBytes);
  set(OBJECT.at.read_limit, mayRead ? sizeBytes : 0);
  set(OBJECT.at.write_limit, mayWrite ? sizeBytes : 0);
  set(OBJECT.at.bits, object.bits);
  set(OBJECT.at.tags, object.tags);
  set(OBJECT.at.race_shadow, object.raceShadow);
  set(OBJECT.at.plane_bytes, object.planeBytes);
  set(OBJECT.at.argument_offset, object.argumentOffset);
  set(OBJECT.at.mapped, mappedAddress);
  view.setUint32(at + OBJECT.at.mapped_count, mappedAddress && mapped.length, true);
  view.setUint32(at + OBJECT.at.flags, flags, true);
  view.setUint32(at + OBJECT.at.clock, object.clock ?? 0, true);
  if (object.address) view.setBigUint64(at + OBJECT.at.address, object.address, true);
}

/** The smallest range of the object that holds all that a launch accessed, if it accessed any. Resets it. */
export function takeTouchedRange(view: DataView, at: number): ByteRange | undefined {
  const end = Number(view.getBigUint64(at + OBJECT.at.touched_end, true));
  if (end === 0) return undefined;
  const start = Number(~view.getBigInt64(at + OBJECT.at.inverted_touched_start, true));
  for (const field of [OBJECT.at.touched_end, OBJECT.at.inverted_touched_start]) setLong(view, at + field, 0);
  return { start, end };
}

/** Also sets a pointer. It is cheaper than going through a `bigint`. */
export function setLong(view: DataView, at: number, value: number): void {
  view.setUint32(at, value, true);
  view.setInt32(at + 4, Math.floor(value / 2 ** 32), true);
}
