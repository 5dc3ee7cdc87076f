// The printf buffer. A kernel only records each call; the host formats them after the launch.
//
//   buffer   u32 bytes used by records | u32 room for records | records
//   record   u64 format's address | u16 argument count | a tag byte for each argument | values
//
// A tag holds the lane count above three bits of element type. Each value is aligned as its
// element, and each record to 8 bytes. Everything is little-endian. A call that finds no room sets bit 0
// of the second word, which is otherwise a multiple of 8.

import { alignUp } from "../../ir/core/launch-block.ts";
import { type Element, sizeBytes, type Type, typeOf } from "../../ir/core/types.ts";

export const BUFFER_HEADER_BYTES = 8;
export const COUNT_OFFSET = 8;
export const TAGS_OFFSET = 10;

const ELEMENTS: readonly Element[] = ["i8", "i16", "i32", "i64", "f32", "f64"];

export function tagOf(type: Type): number {
  return (type.lanes << 3) | ELEMENTS.indexOf(type.element);
}

/** Undefined for a byte that is no tag, as when a kernel has written over the buffer. */
export function typeOfTag(tag: number): Type | undefined {
  const element = ELEMENTS.at(tag & 7);
  return element && tag >> 3 > 0 ? typeOf(element, tag >> 3) : undefined;
}

export interface PrintfRecordLayout {
  readonly valueOffsets: readonly number[];
  readonly recordBytes: number;
}

export function layOutPrintfRecord(types: readonly Type[]): PrintfRecordLayout {
  let end = TAGS_OFFSET + types.length;
  const valueOffsets = types.map((type) => {
    const offset = alignUp(end, type.bits / 8);
    end = offset + sizeBytes(type);
    return offset;
  });
  return { valueOffsets, recordBytes: alignUp(end, 8) };
}
