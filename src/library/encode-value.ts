// Lays a JavaScript value out as the bytes of an OpenCL C type.

import type { ScalarName, SourceType } from "../ir/core/debug.ts";
import { bytesOf } from "../runtime/commands/array-transfer.ts";
import { halfBits } from "../runtime/memory/pixel.ts";
import { checkKeys, isPlainObject, isTypedArray, mismatch } from "./validation.ts";

const SCALAR_BYTES: Readonly<Record<ScalarName, number>> = {
  bool: 1,
  char: 1,
  uchar: 1,
  short: 2,
  ushort: 2,
  half: 2,
  int: 4,
  uint: 4,
  float: 4,
  long: 8,
  ulong: 8,
  double: 8,
  "long long": 16,
  "unsigned long long": 16,
};

/** `what` names the value in an error. */
export function encodeValue(what: string, type: SourceType, value: unknown): Uint8Array {
  const bytes = new Uint8Array(type.sizeBytes);
  write(what, type, value, new DataView(bytes.buffer), 0);
  return bytes;
}

function write(what: string, type: SourceType, value: unknown, target: DataView, offset: number): void {
  const isRecord = type.kind === "struct" || type.kind === "union";
  if (value instanceof DataView || (isRecord && isTypedArray(value))) {
    if (value.byteLength !== type.sizeBytes) {
      throw new RangeError(`${what} has ${value.byteLength} bytes, but '${type.name}' takes ${type.sizeBytes}`);
    }
    bytesOf(target).set(bytesOf(value), offset);
  } else if (type.kind === "scalar") {
    writeScalar(what, type.scalar, value, target, offset);
  } else if (type.kind === "vector") {
    for (const [lane, item] of itemsOf(what, value, type.lanes).entries()) {
      writeScalar(`element ${lane} of ${what}`, type.scalar, item, target, offset + lane * SCALAR_BYTES[type.scalar]);
    }
  } else if (type.kind === "array") {
    for (const [index, item] of itemsOf(what, value, type.length).entries()) {
      write(`element ${index} of ${what}`, type.element, item, target, offset + index * type.element.sizeBytes);
    }
  } else if (isRecord) {
    if (!isPlainObject(value)) throw mismatch(what, `an object with the members of '${type.name}'`, value);
    const names = type.fields.map((field) => field.name);
    checkKeys(what, value, names);
    if (type.kind === "union" && Object.keys(value).length !== 1) throw new TypeError(`${what} must have one member`);
    for (const field of type.fields) {
      if (type.kind === "union" && !Object.hasOwn(value, field.name)) continue;
      write(`member '${field.name}' of ${what}`, field.type, value[field.name], target, offset + field.offsetBytes);
    }
  } else if (value !== null) {
    throw mismatch(what, `null, as JavaScript has no '${type.name}'`, value);
  }
}

function itemsOf(what: string, value: unknown, count: number): unknown[] {
  if ((Array.isArray(value) || isTypedArray(value)) && value.length === count) return Array.from<unknown>(value);
  throw mismatch(what, `an array of ${count}`, value);
}

function writeScalar(what: string, scalar: ScalarName, value: unknown, target: DataView, offset: number): void {
  if (scalar === "half" || scalar === "float" || scalar === "double") {
    if (typeof value !== "number") throw mismatch(what, "a number", value);
    if (scalar === "half") target.setUint16(offset, halfBits(value), true);
    else if (scalar === "float") target.setFloat32(offset, value, true);
    else target.setFloat64(offset, value, true);
    return;
  }
  // A number beyond 2^53 may already have been rounded, so those must come as bigints.
  const isExact = typeof value === "number" && Number.isSafeInteger(value);
  if (!isExact && typeof value !== "bigint" && typeof value !== "boolean") {
    throw mismatch(what, SCALAR_BYTES[scalar] >= 8 ? "a safe integer or a bigint" : "an integer", value);
  }
  const integer = BigInt(value);
  const bits = scalar === "bool" ? 1 : 8 * SCALAR_BYTES[scalar];
  const isSigned = scalar !== "bool" && !scalar.startsWith("u");
  if (integer !== (isSigned ? BigInt.asIntN(bits, integer) : BigInt.asUintN(bits, integer))) {
    throw new RangeError(`${what} is ${integer}, which is out of the range of '${scalar}'`);
  }
  for (let byte = 0; byte < SCALAR_BYTES[scalar]; byte++) {
    target.setUint8(offset + byte, Number(BigInt.asUintN(8, integer >> BigInt(8 * byte))));
  }
}
