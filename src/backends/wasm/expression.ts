// Expression trees of WebAssembly instructions: the output of instruction selection.
//
// A tree is evaluated each time that it is emitted, so one with several uses must go into a local
// first.

import type { Constant } from "../../ir/core/ops.ts";
import { CONTROL, opcodeOf, signedLeb32, signedLeb64, unsignedLeb, type WasmType } from "./opcodes.ts";

/** A virtual local. See allocate-locals.ts. */
export interface Local {
  readonly kind: "local";
  readonly type: WasmType;
  readonly id: number;
}

export interface Operation {
  readonly kind: "operation";
  readonly type: WasmType;
  readonly operands: readonly Expr[];
  /** The opcode and its immediates. */
  readonly bytes: readonly number[];
}

export type Expr = Local | Operation;

export function op(name: string, ...operands: Expr[]): Operation {
  const { bytes, result } = opcodeOf(name);
  return { kind: "operation", type: result, operands, bytes };
}

export function opWith(name: string, immediates: readonly number[], ...operands: Expr[]): Operation {
  const { bytes, result } = opcodeOf(name);
  return { kind: "operation", type: result, operands, bytes: [...bytes, ...immediates] };
}

/** A base and a static offset. Unlike `i32.add`, adding the offset does not wrap. */
export interface Address {
  readonly base: Expr;
  readonly offsetBytes: number;
}

/** The immediates of an access. Only an atomic one has to state its true alignment. */
export function memoryArgument(offsetBytes: number, alignBytes = 1): number[] {
  return [Math.log2(alignBytes), ...unsignedLeb(offsetBytes)];
}

export function access(name: string, address: Address, ...operands: Expr[]): Operation {
  return opWith(name, memoryArgument(address.offsetBytes), address.base, ...operands);
}

export function accessLane(name: string, address: Address, vector: Expr, lane: number): Operation {
  return opWith(name, [...memoryArgument(address.offsetBytes), lane], address.base, vector);
}

export function select(condition: Expr, ifTrue: Expr, ifFalse: Expr): Operation {
  return { kind: "operation", type: ifTrue.type, operands: [ifTrue, ifFalse, condition], bytes: [CONTROL.select] };
}

export function i32(value: number): Operation {
  return opWith("i32.const", signedLeb32(value));
}

export function scalarConstant(type: WasmType, value: Constant): Operation {
  if (type === "i32") return i32(typeof value === "bigint" ? Number(BigInt.asIntN(32, value)) : value);
  if (type === "i64") return opWith("i64.const", signedLeb64(BigInt(value)));
  return opWith(`${type}.const`, laneBytes(type, value));
}

const scratch = new DataView(new ArrayBuffer(8));

function laneBytes(type: WasmType, value: Constant): number[] {
  if (type === "f32") scratch.setFloat32(0, Number(value), true);
  else if (type === "f64") scratch.setFloat64(0, Number(value), true);
  else scratch.setBigInt64(0, BigInt.asIntN(64, BigInt(value)), true);
  const bytes: number[] = [];
  for (let index = type === "i32" || type === "f32" ? 3 : 7; index >= 0; index--)
    bytes.unshift(scratch.getUint8(index));
  return bytes;
}

/** The 16 bytes of a vector whose lanes are `values`, repeated to fill it. */
export function vectorBytes(laneType: WasmType, values: readonly Constant[]): number[] {
  const bytes: number[] = [];
  for (let lane = 0; bytes.length < 16; lane++) bytes.push(...laneBytes(laneType, values[lane % values.length]));
  return bytes;
}

/** Selects four 32-bit lanes from the concatenation of two vectors. */
export function shuffle32(a: Expr, b: Expr, lanes: readonly number[]): Operation {
  const bytes = lanes.flatMap((lane) => [4 * lane, 4 * lane + 1, 4 * lane + 2, 4 * lane + 3]);
  return opWith("i8x16.shuffle", bytes, a, b);
}
