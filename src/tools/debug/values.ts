// Reads typed values from the device's memory, and spells them.

import type { ScalarName, SourceType } from "../../ir/core/debug.ts";
import { NULL_PAGE_BYTES } from "../../ir/core/launch-block.ts";

export interface Datum {
  readonly type: SourceType;
  /** From its first byte. */
  readonly view: DataView;
  /** Absent for a result that is in no object. */
  readonly address?: bigint;
}

const MAX_SPELLED_PARTS = 64;
const MAX_PARTS = 4096;
const SCALARS: Readonly<Record<ScalarName, readonly [bytes: number, (view: DataView) => number | bigint | boolean]>> = {
  bool: [1, (view) => view.getUint8(0) !== 0],
  char: [1, (view) => view.getInt8(0)],
  uchar: [1, (view) => view.getUint8(0)],
  short: [2, (view) => view.getInt16(0, true)],
  ushort: [2, (view) => view.getUint16(0, true)],
  int: [4, (view) => view.getInt32(0, true)],
  uint: [4, (view) => view.getUint32(0, true)],
  long: [8, (view) => view.getBigInt64(0, true)],
  ulong: [8, (view) => view.getBigUint64(0, true)],
  "long long": [16, (view) => (view.getBigInt64(8, true) << 64n) + view.getBigUint64(0, true)],
  "unsigned long long": [16, (view) => (view.getBigUint64(8, true) << 64n) + view.getBigUint64(0, true)],
  half: [2, (view) => Number(decodeHalf(view.getUint16(0, true)).toPrecision(5))],
  float: [4, (view) => shortestFloat(view.getFloat32(0, true))],
  double: [8, (view) => view.getFloat64(0, true)],
};

/** Only the lower half of an address says where it is. */
export function offsetOf(address: bigint): number {
  return Number(BigInt.asUintN(32, address));
}

export function datumAt(memory: ArrayBufferLike, address: bigint, type: SourceType): Datum {
  const offset = offsetOf(address);
  if (offset < NULL_PAGE_BYTES || offset + type.sizeBytes > memory.byteLength) {
    throw new Error(`there is no memory at 0x${address.toString(16)}`);
  }
  return { type, address, view: new DataView(memory, offset, type.sizeBytes) };
}

export function partsOf({ type, view, address }: Datum, most = MAX_PARTS): [name: string, Datum][] {
  const part = (partType: SourceType, offset: number): Datum => ({
    type: partType,
    view: new DataView(view.buffer, view.byteOffset + offset, partType.sizeBytes),
    address: address === undefined ? undefined : address + BigInt(offset),
  });
  const row = (element: SourceType, length: number, name: (index: number) => string): [string, Datum][] =>
    Array.from({ length: Math.min(length, most) }, (_, i) => [name(i), part(element, i * element.sizeBytes)]);
  switch (type.kind) {
    case "array":
      return row(type.element, type.length, (index) => `[${index}]`);
    case "vector": {
      const { scalar, lanes } = type;
      const lane: SourceType = { kind: "scalar", scalar, name: scalar, sizeBytes: SCALARS[scalar][0] };
      return row(lane, lanes, (index) => (lanes <= 4 ? "xyzw"[index] : `s${index.toString(16)}`));
    }
    case "struct":
    case "union":
      return type.fields.map((field) => [field.name, part(field.type, field.offsetBytes)]);
    default:
      return [];
  }
}

export function spellValue(datum: Datum): string {
  const { type, view } = datum;
  const parts = partsOf(datum, MAX_SPELLED_PARTS);
  const values = parts.map(([, part]) => spellValue(part));
  switch (type.kind) {
    case "scalar": {
      const value = SCALARS[type.scalar][1](view);
      return Object.is(value, -0) ? "-0" : String(value).replace("Infinity", "inf").replace("NaN", "nan");
    }
    case "pointer":
      return `0x${view.getBigUint64(0, true).toString(16)}`;
    case "vector":
      return `(${values.join(",")})`;
    case "array":
      return `{${values.join(", ")}${type.length > parts.length ? ", ..." : ""}}`;
    case "opaque":
      return `<${type.name}>`;
    default:
      return `{${parts.map(([name], index) => `${name} = ${values[index]}`).join(", ")}}`;
  }
}

/** Four bytes to a line, as Oclgrind has them. */
export function dumpBytes(address: bigint, bytes: Uint8Array): string[] {
  const hex = (value: number | bigint): string => value.toString(16).toUpperCase().padStart(2, "0");
  return Array.from({ length: Math.ceil(bytes.length / 4) }, (_, row) => {
    const four = Array.from(bytes.subarray(4 * row, 4 * row + 4), (byte) => hex(byte));
    return `${hex(address + BigInt(4 * row)).padStart(16)}: ${four.join(" ")}`;
  });
}

function shortestFloat(value: number): number {
  for (let digits = 1; digits <= 9 && value !== 0; digits++) {
    const rounded = Number(value.toPrecision(digits));
    if (Math.fround(rounded) === value) return rounded;
  }
  return value;
}

function decodeHalf(bits: number): number {
  const [sign, exponent, fraction] = [bits >> 15 ? -1 : 1, (bits >> 10) & 31, bits & 1023];
  if (exponent === 31) return fraction ? Number.NaN : sign * Number.POSITIVE_INFINITY;
  return sign * (exponent === 0 ? fraction * 2 ** -24 : (1024 + fraction) * 2 ** (exponent - 25));
}
