// Compile-time constant values, and their little-endian representation in memory.

import type { ScalarName } from "../../ir/core/debug.ts";
import type { Constant } from "../../ir/core/ops.ts";
import type { DataPointer, StaticData, VariableSymbol } from "../symbols.ts";
import { sizeOf } from "../types/layout.ts";
import { type CType, isAggregate, SCALARS } from "../types/type.ts";
import { halfFromBits, halfToBits } from "./floats.ts";
import { convertScalar } from "./scalars.ts";

/** A pointer that has no target, such as null, is one integer lane. */
export type ConstantValue =
  | { readonly kind: "lanes"; readonly lanes: readonly Constant[] }
  | { readonly kind: "address"; readonly target: VariableSymbol; readonly offsetBytes: number }
  /** An aggregate, or floats whose NaN payloads a JavaScript number would lose. */
  | { readonly kind: "data"; readonly data: StaticData };

/** With no value, the part is zero. */
export interface ConstantPart {
  readonly offsetBytes: number;
  readonly type: CType;
  readonly value: ConstantValue | undefined;
}

const QUIET_NAN_F32 = 0x7fc00000;
const QUIET_NAN_F64 = 0x7ff8000000000000n;

/** Later parts overwrite earlier ones. */
export function writeData(parts: readonly ConstantPart[]): StaticData {
  let endBytes = 0;
  for (const { offsetBytes, type, value } of parts) {
    if (value) endBytes = Math.max(endBytes, offsetBytes + sizeOf(type));
  }
  const bytes = new Uint8Array(endBytes);
  const view = new DataView(bytes.buffer);
  const pointers = new Map<number, DataPointer>();
  let writtenBytes = 0;
  for (const { offsetBytes, type, value } of parts) {
    const end = Math.min(offsetBytes + sizeOf(type), endBytes);
    if (offsetBytes < writtenBytes) {
      bytes.fill(0, offsetBytes, end);
      for (let at = offsetBytes; at < end && pointers.size > 0; at++) pointers.delete(at);
    }
    writtenBytes = Math.max(writtenBytes, end);
    if (value?.kind === "lanes") {
      const scalar = storedScalar(type);
      for (const [index, lane] of value.lanes.entries()) {
        writeScalar(view, offsetBytes + (index * SCALARS[scalar].bits) / 8, scalar, lane);
      }
    } else if (value?.kind === "address") {
      pointers.set(offsetBytes, { offsetBytes, target: value.target, addendBytes: value.offsetBytes });
    } else if (value) {
      bytes.set(value.data.bytes, offsetBytes);
      for (const pointer of value.data.pointers) {
        pointers.set(offsetBytes + pointer.offsetBytes, { ...pointer, offsetBytes: offsetBytes + pointer.offsetBytes });
      }
    }
  }
  return { bytes, pointers: [...pointers.values()] };
}

export function readData(data: StaticData, offsetBytes: number, type: CType): ConstantValue | undefined {
  const end = offsetBytes + sizeOf(type);
  const pointers = data.pointers
    .filter((pointer) => pointer.offsetBytes + 8 > offsetBytes && pointer.offsetBytes < end)
    .map((pointer) => ({ ...pointer, offsetBytes: pointer.offsetBytes - offsetBytes }));
  const written = data.bytes.subarray(offsetBytes, end);
  if (isAggregate(type)) return { kind: "data", data: { bytes: written, pointers } };
  if (pointers.length > 0) {
    const [{ target, addendBytes, offsetBytes: start }] = pointers;
    return type.kind === "pointer" && start === 0 ? { kind: "address", target, offsetBytes: addendBytes } : undefined;
  }
  const bytes = new Uint8Array(end - offsetBytes);
  bytes.set(written);
  const view = new DataView(bytes.buffer);
  const scalar = storedScalar(type);
  const lanes = Array.from({ length: type.kind === "number" ? type.lanes : 1 }, (_, index) =>
    readScalar(view, (index * SCALARS[scalar].bits) / 8, scalar),
  );
  return lanes.some(Number.isNaN) ? { kind: "data", data: { bytes, pointers } } : { kind: "lanes", lanes };
}

function storedScalar(type: CType): ScalarName {
  if (type.kind === "number" || type.kind === "atomic") return type.scalar;
  return type.kind === "sampler" ? "uint" : "ulong";
}

function writeScalar(view: DataView, at: number, scalar: ScalarName, value: Constant): void {
  if (typeof value === "bigint") {
    const { bits } = SCALARS[scalar];
    if (bits === 128) view.setBigUint64(at + 8, value >> 64n, true);
    if (bits >= 64) view.setBigUint64(at, value, true);
    else if (bits === 32) view.setUint32(at, Number(value), true);
    else if (bits === 16) view.setUint16(at, Number(value), true);
    else view.setUint8(at, Number(value));
  } else if (scalar === "half") view.setUint16(at, halfToBits(value), true);
  else if (scalar === "float") {
    // Write a canonical NaN: the JavaScript engine may use any payload, and builds must be reproducible.
    if (Number.isNaN(value)) view.setUint32(at, QUIET_NAN_F32, true);
    else view.setFloat32(at, value, true);
  } else if (Number.isNaN(value)) view.setBigUint64(at, QUIET_NAN_F64, true);
  else view.setFloat64(at, value, true);
}

function readScalar(view: DataView, at: number, scalar: ScalarName): Constant {
  if (scalar === "half") return halfFromBits(view.getUint16(at, true));
  if (scalar === "float") return view.getFloat32(at, true);
  if (scalar === "double") return view.getFloat64(at, true);
  const { bits } = SCALARS[scalar];
  if (bits === 128)
    return convertScalar((view.getBigUint64(at + 8, true) << 64n) | view.getBigUint64(at, true), scalar);
  if (bits === 64) return convertScalar(view.getBigUint64(at, true), scalar);
  const unsigned = bits === 32 ? view.getUint32(at, true) : bits === 16 ? view.getUint16(at, true) : view.getUint8(at);
  return convertScalar(BigInt(unsigned), scalar);
}
