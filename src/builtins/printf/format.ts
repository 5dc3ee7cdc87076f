// The host's side of printf: turns the records of a launch into the bytes that it printed.
//
// Text is handled as strings with one character for each byte, so that widths count bytes and
// any encoding passes through.

import type { Type } from "../../ir/core/types.ts";
import { type Argument, expandFormat, type Lane } from "./conversions.ts";
import { BUFFER_HEADER_BYTES, COUNT_OFFSET, layOutPrintfRecord, TAGS_OFFSET, typeOfTag } from "./record.ts";

export interface PrintfOutput {
  readonly text: Uint8Array;
  /** Whether some calls found the buffer full, and printed nothing. */
  readonly isTruncated: boolean;
}

/** `readString` gives the bytes at a device address, up to their terminating zero. */
export function formatPrintfBuffer(buffer: Uint8Array, readString: (address: bigint) => Uint8Array): PrintfOutput {
  const view = new DataView(buffer.buffer, buffer.byteOffset, buffer.byteLength);
  const end = Math.min(BUFFER_HEADER_BYTES + view.getUint32(0, true), buffer.length);
  const strings = new Map<bigint, string>();
  const stringAt = (address: bigint): string => {
    const text = strings.get(address) ?? Array.from(readString(address), (byte) => String.fromCharCode(byte)).join("");
    strings.set(address, text);
    return text;
  };

  let output = "";
  let start = BUFFER_HEADER_BYTES;
  while (start + TAGS_OFFSET <= end) {
    const tags = buffer.subarray(start + TAGS_OFFSET).subarray(0, view.getUint16(start + COUNT_OFFSET, true));
    const types = Array.from(tags, typeOfTag);
    if (!types.every((type) => type !== undefined)) break;
    const { valueOffsets, recordBytes } = layOutPrintfRecord(types);
    if (start + recordBytes > end) break;
    const args = types.map((type, index) => readArgument(view, start + valueOffsets[index], type));
    output += expandFormat(stringAt(view.getBigUint64(start, true)), args, stringAt);
    start += recordBytes;
  }
  const text = new Uint8Array(output.length).map((_, index) => output.charCodeAt(index));
  return { text, isTruncated: (view.getUint32(4, true) & 1) !== 0 };
}

function readArgument(view: DataView, offset: number, type: Type): Argument {
  const lanes = Array.from({ length: type.lanes }, (_, lane) => readLane(view, offset + (lane * type.bits) / 8, type));
  return { bits: type.bits, lanes };
}

function readLane(view: DataView, offset: number, type: Type): Lane {
  if (type.isFloat) return type.bits === 32 ? view.getFloat32(offset, true) : view.getFloat64(offset, true);
  if (type.bits === 64) return view.getBigUint64(offset, true);
  if (type.bits === 32) return BigInt(view.getUint32(offset, true));
  return BigInt(type.bits === 16 ? view.getUint16(offset, true) : view.getUint8(offset));
}
