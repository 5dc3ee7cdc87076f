// The types of IR values. They are interned, so `===` compares them.
//
// Integers have no sign; operations do. A `half` is its 16 bits in an `i16`, and the built-in
// library converts it. Structs and arrays live in memory only. A `ptr` is 64 bits wide.

export type Element = "void" | "i1" | "i8" | "i16" | "i32" | "i64" | "f32" | "f64" | "ptr";

export interface Type {
  readonly element: Element;
  /** 1 for a scalar. */
  readonly lanes: number;
  /** The width of one lane. */
  readonly bits: number;
  readonly isFloat: boolean;
  readonly isInteger: boolean;
  /** As in the text form: `f32`, `i8x16`. */
  readonly name: string;
}

const BITS: Record<Element, number> = { void: 0, i1: 1, i8: 8, i16: 16, i32: 32, i64: 64, f32: 32, f64: 64, ptr: 64 };
const interned: Partial<Record<Element, Type[]>> = {};

export function typeOf(element: Element, lanes = 1): Type {
  interned[element] ??= [];
  const byLanes = interned[element];
  byLanes[lanes] ??= {
    element,
    lanes,
    bits: BITS[element],
    isFloat: element[0] === "f",
    isInteger: element[0] === "i",
    name: lanes === 1 ? element : `${element}x${lanes}`,
  };
  return byLanes[lanes];
}

export const VOID = typeOf("void");
export const I1 = typeOf("i1");
export const I8 = typeOf("i8");
export const I16 = typeOf("i16");
export const I32 = typeOf("i32");
export const I64 = typeOf("i64");
export const F32 = typeOf("f32");
export const F64 = typeOf("f64");
export const PTR = typeOf("ptr");

export function scalarOf(type: Type): Type {
  return typeOf(type.element);
}

export function withLanes(type: Type, lanes: number): Type {
  return typeOf(type.element, lanes);
}

export function integerType(bits: number, lanes = 1): Type {
  return typeOf(`i${bits}` as Element, lanes);
}

/** The bytes that a load or store touches: a three-lane vector has no padding here. */
export function sizeBytes(type: Type): number {
  return (type.bits * type.lanes) / 8;
}

export type AddressSpace = "private" | "local" | "global" | "constant" | "generic";

/** Whether only the running thread can see memory of this space: one thread runs a whole group. */
export function isThreadOwned(space: AddressSpace): boolean {
  return space === "local" || space === "private";
}

/**
 * - `arena`: an address is an `i32` offset in one 4 GiB memory, which has slack around every allocation.
 * - `flat`: an address is an `i64` in the host program's own memory, where code may touch only what the kernel accesses.
 */
export type AddressModel = "arena" | "flat";

export const ADDRESS_TYPES: Readonly<Record<AddressModel, Type>> = { arena: I32, flat: I64 };

/** What holds a value in memory. A condition has no size there, so it takes a word. */
export function storedType(type: Type): Type {
  return type.bits === 1 ? withLanes(I32, type.lanes) : type;
}
