// The C types and literals that generated code is written in.
//
// A vector type is named for its lanes, as `vi32` or `vf64`, and is as wide as a hardware vector.
// GCC handles wider ones badly, so an IR vector of 64-bit lanes is held in two *parts*. A type that
// starts with `h` is half as wide, and one that ends in `_at` may be at any address. An `i1` is 0
// or 1 as a scalar, and 0 or -1 in a 32-bit lane. An `i8` or `i16` lane is the low end of 32 bits.

import type { Constant } from "../../ir/core/ops.ts";
import type { Type } from "../../ir/core/types.ts";

const SCALARS = {
  i8: "signed char",
  u8: "unsigned char",
  i16: "short",
  u16: "unsigned short",
  i32: "int",
  u32: "unsigned",
  i64: "long long",
  u64: "unsigned long long",
  f32: "float",
  f64: "double",
};

/** The lanes of the shortest vector of `i32` in machine form. */
const SHORT_LANES = 4;

export function typedefs(lanes: number): string[] {
  const lines: string[] = [];
  const declare = (name: string, base: string, bytes?: number): void => {
    lines.push(`typedef ${base} ${name}${bytes ? ` __attribute__((vector_size(${bytes})))` : ""};`);
    lines.push(`typedef ${name} ${name}_at __attribute__((aligned(1), may_alias));`);
  };
  for (const [name, base] of Object.entries(SCALARS)) declare(name, base);
  for (const name of ["u8", "i32", "u32", "f32", "i64", "u64", "f64"]) declare(`v${name}`, name, 4 * lanes);
  for (const name of ["i32", "u32", "f32"]) declare(`h${name}`, name, 2 * lanes);
  // Narrow lanes as they are in memory.
  for (const name of ["i8", "u8"]) declare(`n${name}`, name, lanes);
  for (const name of ["i16", "u16"]) declare(`n${name}`, name, 2 * lanes);
  for (let count = SHORT_LANES; count < lanes; count *= 2) declare(`i32x${count}`, "i32", 4 * count);
  return lines;
}

export function scalarType(type: Type): string {
  return type.bits === 1 ? "i32" : type.element;
}

/** The scalar type of a lane in a register. */
export function laneType(type: Type): string {
  return type.bits < 32 ? "i32" : type.element;
}

export function partType(type: Type, lanes: number): string {
  if (type.lanes === 1) return scalarType(type);
  return type.lanes === lanes ? `v${laneType(type)}` : type.name;
}

export function partCount(type: Type): number {
  return type.element === "void" ? 0 : type.lanes > 1 && type.bits === 64 ? 2 : 1;
}

/** The unsigned counterpart of an integer type's name. */
export function unsigned(name: string): string {
  return name.replace("i", "u");
}

export function scalarLiteral(type: Type, value: Constant): string {
  if (!type.isFloat) {
    const integer = BigInt(value);
    const suffix = type.bits === 64 ? "LL" : "";
    // The most negative value has no literal of its own type.
    return integer >= 0n ? `${integer}${suffix}` : `(~${~integer}${suffix})`;
  }
  const suffix = type.bits === 32 ? "f" : "";
  const number = Number(value);
  if (Number.isNaN(number)) return `__builtin_nan${suffix}("")`;
  const size = Math.abs(number);
  const text = size === Infinity ? `__builtin_inf${suffix}()` : `${size.toExponential()}${suffix}`;
  return number < 0 || Object.is(number, -0) ? `(-${text})` : text;
}

export function range(count: number): number[] {
  return Array.from({ length: count }, (_, index) => index);
}
