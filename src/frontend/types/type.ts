// The types of OpenCL C, as immutable values.
//
// Qualifiers sit on the type that they qualify, and those of an array also on its elements. An
// object's type always has an address space, as does a pointer's pointee. A value's type has none.

import type { ScalarName } from "../../ir/core/debug.ts";
import type { ImageAccess, ImageKind } from "../../ir/core/kernel.ts";
import type { AddressSpace } from "../../ir/core/types.ts";
import type { Span } from "../../support/source.ts";

export interface Qualifiers {
  readonly isConst?: boolean;
  readonly isVolatile?: boolean;
  readonly isRestrict?: boolean;
  readonly space?: AddressSpace;
}

interface Common extends Qualifiers {
  /** The typedef or enum that named it. */
  readonly alias?: string;
  /** From an `aligned` attribute on a typedef. */
  readonly alignBytes?: number;
}

/** A scalar when `lanes` is 1. An enum is its underlying integer. */
export interface NumberType extends Common {
  readonly kind: "number";
  readonly scalar: ScalarName;
  readonly lanes: number;
  /** For an enum. */
  readonly enumerators?: ReadonlyMap<string, bigint>;
}

export interface PointerType extends Common {
  readonly kind: "pointer";
  readonly pointee: CType;
}

export interface ArrayType extends Common {
  readonly kind: "array";
  readonly element: CType;
  readonly length: number | undefined;
}

export interface RecordType extends Common {
  readonly kind: "record";
  readonly record: RecordDeclaration;
}

export interface FunctionType extends Common {
  readonly kind: "function";
  readonly result: CType;
  readonly params: readonly Parameter[];
  readonly variadic: boolean;
}

export interface ImageType extends Common {
  readonly kind: "image";
  readonly image: ImageKind;
  /** One, except in a built-in's parameter, which lists all that it takes. */
  readonly access: readonly ImageAccess[];
}

export interface AtomicType extends Common {
  readonly kind: "atomic";
  readonly scalar: ScalarName;
}

/** `error` is the type of whatever has been diagnosed already, and silences further messages. */
export interface PlainType extends Common {
  readonly kind: "void" | "sampler" | "event" | "error";
}

export type CType =
  NumberType | PointerType | ArrayType | RecordType | FunctionType | ImageType | AtomicType | PlainType;

export interface Parameter {
  /** Empty when it has none. */
  readonly name: string;
  readonly type: CType;
  readonly span: Span;
  readonly isMaybeUnused?: boolean;
  readonly isDecayedArray?: boolean;
}

export interface Field {
  /** Empty for an anonymous struct or union. */
  readonly name: string;
  readonly span: Span;
  readonly type: CType;
  readonly offsetBytes: number;
  /** The index in the layout's `fields` of this field, or of the anonymous member that contains it. */
  readonly position: number;
}

export interface RecordLayout {
  readonly fields: readonly Field[];
  /** The fields by name, including those of anonymous members. */
  readonly members: ReadonlyMap<string, Field>;
  readonly sizeBytes: number;
  readonly alignBytes: number;
}

/** The identity of a struct or union, which gets its layout at the closing brace. */
export interface RecordDeclaration {
  readonly keyword: "struct" | "union";
  readonly tag: string | undefined;
  layout: RecordLayout | undefined;
}

export interface ScalarInfo {
  readonly bits: number;
  readonly isFloat: boolean;
  readonly isSigned: boolean;
  /** The usual arithmetic conversions pick the operand with the higher rank. */
  readonly rank: number;
}

export const SCALARS: Readonly<Record<ScalarName, ScalarInfo>> = {
  bool: { bits: 8, isFloat: false, isSigned: false, rank: 0 },
  char: { bits: 8, isFloat: false, isSigned: true, rank: 1 },
  uchar: { bits: 8, isFloat: false, isSigned: false, rank: 2 },
  short: { bits: 16, isFloat: false, isSigned: true, rank: 3 },
  ushort: { bits: 16, isFloat: false, isSigned: false, rank: 4 },
  int: { bits: 32, isFloat: false, isSigned: true, rank: 5 },
  uint: { bits: 32, isFloat: false, isSigned: false, rank: 6 },
  long: { bits: 64, isFloat: false, isSigned: true, rank: 7 },
  ulong: { bits: 64, isFloat: false, isSigned: false, rank: 8 },
  "long long": { bits: 128, isFloat: false, isSigned: true, rank: 9 },
  "unsigned long long": { bits: 128, isFloat: false, isSigned: false, rank: 10 },
  half: { bits: 16, isFloat: true, isSigned: true, rank: 11 },
  float: { bits: 32, isFloat: true, isSigned: true, rank: 12 },
  double: { bits: 64, isFloat: true, isSigned: true, rank: 13 },
};

export const VECTOR_WIDTHS: readonly number[] = [2, 3, 4, 8, 16];

const numbers = new Map<ScalarName, NumberType[]>();

export function numberType(scalar: ScalarName, lanes = 1): NumberType {
  let byLanes = numbers.get(scalar);
  if (!byLanes) {
    byLanes = [];
    numbers.set(scalar, byLanes);
  }
  byLanes[lanes] ??= { kind: "number", scalar, lanes };
  return byLanes[lanes];
}

export const VOID_TYPE: CType = { kind: "void" };
export const ERROR_TYPE: CType = { kind: "error" };
export const BOOL = numberType("bool");
export const INT = numberType("int");
export const LONG = numberType("long");
export const SIZE_T: NumberType = { ...numberType("ulong"), alias: "size_t" };

export function pointerTo(pointee: CType): PointerType {
  return { kind: "pointer", pointee };
}

export function arrayOf(element: CType, length: number | undefined): ArrayType {
  const { isConst, isVolatile, space } = element;
  return { kind: "array", element, length, isConst, isVolatile, space };
}

/** Interns qualified types, since the same few are requested often and copying one is slow. The key is from `keyOf`. */
const requalified = new WeakMap<CType, CType[]>();
const SPACES: readonly (AddressSpace | undefined)[] = [undefined, "private", "local", "global", "constant", "generic"];

function keyOf({ isConst, isVolatile, isRestrict, space }: Qualifiers): number {
  return (isConst ? 1 : 0) + (isVolatile ? 2 : 0) + (isRestrict ? 4 : 0) + 8 * SPACES.indexOf(space);
}

function withQualifiers(type: CType, qualifiers: Qualifiers): CType {
  let variants = requalified.get(type);
  if (!variants) {
    variants = [];
    requalified.set(type, variants);
  }
  const key = keyOf(qualifiers);
  variants[key] ??= { ...type, ...qualifiers };
  return variants[key];
}

/** Adds qualifiers. A new address space replaces the old. */
export function qualify(type: CType, added: Qualifiers): CType {
  const isConst = type.isConst || added.isConst;
  const isVolatile = type.isVolatile || added.isVolatile;
  const isRestrict = type.isRestrict || added.isRestrict;
  const space = added.space ?? type.space;
  const addsFlag = !isConst !== !type.isConst || !isVolatile !== !type.isVolatile || !isRestrict !== !type.isRestrict;
  if (!addsFlag && space === type.space) return type;
  if (type.kind !== "array") return withQualifiers(type, { isConst, isVolatile, isRestrict, space });
  return { ...type, element: qualify(type.element, added), isConst, isVolatile, space };
}

const NO_QUALIFIERS: Qualifiers = {
  isConst: undefined,
  isVolatile: undefined,
  isRestrict: undefined,
  space: undefined,
};

/** The type of the value that an object of this type holds. */
export function unqualified(type: CType): CType {
  if (!type.space && !type.isConst && !type.isVolatile && !type.isRestrict) return type;
  if (type.kind === "number" && !type.alias) return numberType(type.scalar, type.lanes);
  return withQualifiers(type, NO_QUALIFIERS);
}

export function spaceOf(type: CType): AddressSpace {
  return type.space ?? "private";
}

export function isScalarNumber(type: CType): boolean {
  return type.kind === "number" && type.lanes === 1;
}

export function isVector(type: CType): boolean {
  return type.kind === "number" && type.lanes > 1;
}

/** A scalar integer. */
export function isInteger(type: CType): boolean {
  return type.kind === "number" && type.lanes === 1 && !SCALARS[type.scalar].isFloat;
}

export function isLongLong(type: CType): boolean {
  return type.kind === "number" && SCALARS[type.scalar].bits === 128;
}

export function isVectorElement(scalar: ScalarName): boolean {
  return scalar !== "bool" && SCALARS[scalar].bits <= 64;
}

/** Structs, unions and arrays, which live in memory only. */
export function isAggregate(type: CType): type is RecordType | ArrayType {
  return type.kind === "record" || type.kind === "array";
}

/** C's integer promotions, which leave vectors alone (OpenCL C §6.4.6). */
export function promoted(type: NumberType): NumberType {
  return type.lanes === 1 && SCALARS[type.scalar].rank < SCALARS.int.rank ? INT : type;
}

/** C's usual arithmetic conversions, for two scalars. */
export function commonScalar(a: NumberType, b: NumberType): NumberType {
  return promoted(SCALARS[a.scalar].rank >= SCALARS[b.scalar].rank ? a : b);
}

/** What comparing two values of this type gives. */
export function truthType(type: CType): NumberType {
  if (type.kind !== "number" || type.lanes === 1) return INT;
  const { bits } = SCALARS[type.scalar];
  return numberType(bits === 8 ? "char" : bits === 16 ? "short" : bits === 32 ? "int" : "long", type.lanes);
}
