// The number types of OpenCL C as the tables see them, and their IR types.

import type { ScalarName } from "../ir/core/debug.ts";
import type { Access } from "../ir/core/ops.ts";
import { type AddressSpace, type Element, type Type, typeOf } from "../ir/core/types.ts";
import { assert, defined } from "../support/assert.ts";
import type { BuiltinType } from "./overload.ts";

export type NumberType = Extract<BuiltinType, { kind: "number" }>;
export type PointerType = Extract<BuiltinType, { kind: "pointer" }>;

export const signedIntegers: readonly ScalarName[] = ["char", "short", "int", "long"];
const unsignedIntegers: readonly ScalarName[] = ["uchar", "ushort", "uint", "ulong"];
export const integers: readonly ScalarName[] = [...signedIntegers, ...unsignedIntegers];
export const floats: readonly ScalarName[] = ["half", "float", "double"];
export const numbers: readonly ScalarName[] = [...integers, ...floats];

export const allWidths: readonly number[] = [1, 2, 3, 4, 8, 16];

const ELEMENTS: Record<ScalarName, Element> = {
  bool: "i1",
  char: "i8",
  uchar: "i8",
  short: "i16",
  ushort: "i16",
  int: "i32",
  uint: "i32",
  long: "i64",
  ulong: "i64",
  "long long": "i64",
  "unsigned long long": "i64",
  half: "i16",
  float: "f32",
  double: "f64",
};

export function isScalarName(name: string): name is ScalarName {
  return Object.hasOwn(ELEMENTS, name);
}

export function numberType(scalar: ScalarName, lanes = 1): NumberType {
  return { kind: "number", scalar, lanes };
}

export function isInt128(scalar: ScalarName): boolean {
  return scalar === "long long" || scalar === "unsigned long long";
}

export function irType(scalar: ScalarName, lanes = 1): Type {
  return typeOf(ELEMENTS[scalar], isInt128(scalar) ? 2 : lanes);
}

export function bitsOf(scalar: ScalarName): number {
  return isInt128(scalar) ? 128 : irType(scalar).bits;
}

export function isFloat(scalar: ScalarName): boolean {
  return floats.includes(scalar);
}

export function isSigned(scalar: ScalarName): boolean {
  return signedIntegers.includes(scalar) || scalar === "long long";
}

export function integerOfBits(bits: number, signed: boolean): ScalarName {
  if (bits === 128) return signed ? "long long" : "unsigned long long";
  return (signed ? signedIntegers : unsignedIntegers)[Math.log2(bits / 8)];
}

export function integerRange(scalar: ScalarName): { readonly lowest: bigint; readonly highest: bigint } {
  const count = 1n << BigInt(bitsOf(scalar));
  const lowest = isSigned(scalar) ? -count / 2n : 0n;
  return { lowest, highest: lowest + count - 1n };
}

/** The name in OpenCL C: `uint`, `float4`. */
export function typeName(scalar: ScalarName, lanes: number): string {
  return lanes === 1 ? scalar : `${scalar}${lanes}`;
}

export function asNumber(type: BuiltinType): NumberType {
  assert(type.kind === "number", `expected a number type, found ${type.kind}`);
  return type;
}

export function asPointer(type: BuiltinType): PointerType {
  assert(type.kind === "pointer", `expected a pointer type, found ${type.kind}`);
  return type;
}

/** A value's size in memory, which is also its alignment: three lanes count as four. */
export function storageBytes({ scalar, lanes }: NumberType): number {
  return (bitsOf(scalar) / 8) * (lanes === 3 ? 4 : lanes);
}

export function spaceOf(argumentType: BuiltinType): AddressSpace {
  return defined(asPointer(argumentType).space, "the address space of a pointer argument");
}

/** An access through an argument that points to numbers, with their type's natural alignment. */
export function accessThrough(type: BuiltinType): Access {
  return { space: spaceOf(type), alignBytes: storageBytes(asNumber(asPointer(type).pointee)) };
}
