// Reads typed values from the device's memory, and formats them.

import type { ScalarName, SourceType } from "../../../ir/core/debug.ts";
import { NULL_PAGE_BYTES } from "../../../ir/core/launch-block.ts";
import type { ToolMemory } from "../../../runtime/device.ts";
import { formatFloat } from "../../instrument/format-float.ts";
import type { Format } from "../protocol.ts";

export interface Datum {
  readonly type: SourceType;
  /** From its first byte. */
  readonly view: DataView;
  /** Absent for a result that is in no object. */
  readonly address?: bigint;
}

const MAX_SHOWN_PARTS = 64;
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
  float: [4, (view) => view.getFloat32(0, true)],
  double: [8, (view) => view.getFloat64(0, true)],
};

export function datumAt(memory: ToolMemory, address: bigint, type: SourceType): Datum {
  const bytes = address < NULL_PAGE_BYTES ? undefined : memory.read(address, type.sizeBytes);
  if (bytes?.length !== type.sizeBytes) throw new Error(`there is no memory at 0x${address.toString(16)}`);
  return { type, address, view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length) };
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

export function formatValue(datum: Datum, format?: Format): string {
  const { type, view } = datum;
  const parts = partsOf(datum, MAX_SHOWN_PARTS);
  const values = parts.map(([, part]) => formatValue(part, format));
  switch (type.kind) {
    case "scalar": {
      const value = SCALARS[type.scalar][1](view);
      if (format) return formatBits(new DataView(view.buffer, view.byteOffset, type.sizeBytes), format);
      return typeof value === "number" ? formatFloat(value, type.scalar === "float" ? 32 : 64) : String(value);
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

/** The radix formats show the bits of any scalar, floats included. */
function formatBits(view: DataView, format: Format): string {
  const width = 8 * view.byteLength;
  let bits = 0n;
  for (let at = view.byteLength - 1; at >= 0; at--) bits = (bits << 8n) | BigInt(view.getUint8(at));
  switch (format) {
    case "x":
      return `0x${bits.toString(16)}`;
    case "o":
      return `0${bits === 0n ? "" : bits.toString(8)}`;
    case "t":
      return bits.toString(2);
    case "d":
      return String(BigInt.asIntN(width, bits));
    case "u":
      return String(bits);
    case "c": {
      const code = Number(bits & 0xffn);
      const isPrintable = code >= 32 && code < 127;
      return `${code} '${isPrintable ? String.fromCharCode(code) : `\\${code.toString(8).padStart(3, "0")}`}'`;
    }
  }
}

function decodeHalf(bits: number): number {
  const [sign, exponent, fraction] = [bits >> 15 ? -1 : 1, (bits >> 10) & 31, bits & 1023];
  if (exponent === 31) return fraction ? Number.NaN : sign * Number.POSITIVE_INFINITY;
  return sign * (exponent === 0 ? fraction * 2 ** -24 : (1024 + fraction) * 2 ** (exponent - 25));
}
