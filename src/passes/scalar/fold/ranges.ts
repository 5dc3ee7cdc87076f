// Value range analysis for integers: a signed interval, and the number of low bits known to be zero.
//
// It is flow-insensitive, so a range holds for every lane on every path. Ranges are computed on demand
// from a value's operands, to a limited depth, and cached. The bounds are doubles, so an `i64` whose
// magnitude may exceed 2^52 has infinite bounds.

import { integerValue, type Value } from "../../../ir/core/module.ts";
import type { Type } from "../../../ir/core/types.ts";
import { trailingZeros } from "./evaluate.ts";

export interface Range {
  readonly min: number;
  readonly max: number;
  readonly lowZeros: number;
}

const MAX_DEPTH = 8;
const LARGEST_EXACT = 2 ** 52;

function largest(type: Type): number {
  return type.bits === 64 ? LARGEST_EXACT : 0x7fffffff >> (32 - type.bits);
}

function anyValue(type: Type, lowZeros = 0): Range {
  const max = type.bits === 64 ? Infinity : largest(type);
  return { min: -max - 1, max, lowZeros };
}

/** The range of a result whose exact value is from `min` to `max`, and which wraps if that does not fit. */
export function wrapping(type: Type, min: number, max: number, lowZeros = 0): Range {
  const limit = largest(type);
  return min >= -limit - 1 && max <= limit ? { min, max, lowZeros } : anyValue(type, lowZeros);
}

export function fitsSigned(range: Range, bits: number): boolean {
  return range.min >= -(2 ** (bits - 1)) && range.max < 2 ** (bits - 1);
}

export function fitsUnsigned(range: Range, bits: number): boolean {
  return range.min >= 0 && range.max < 2 ** bits;
}

/** The smallest 2^k - 1 that is at least `max`, which must not be negative. */
export function coveringMask(max: number): number {
  return max < 2 ** 32 ? 2 ** (32 - Math.clz32(max)) - 1 : 2 ** (64 - Math.clz32(max / 2 ** 32)) - 1;
}

export class Ranges {
  private readonly known = new Map<Value, Range>();

  /** Records a range that was proved by other means, such as that of an induction variable. */
  assume(value: Value, range: Range): void {
    this.known.set(value, range);
  }

  /** The value must be an integer other than an `i1`. */
  of(value: Value, depth = 0): Range {
    if (value.op === "const") return ofConstant(value.type, value.attr as bigint);
    let range = this.known.get(value);
    if (range) return range;
    if (depth > MAX_DEPTH) return anyValue(value.type);
    range = this.derive(value, depth + 1);
    this.known.set(value, range);
    return range;
  }

  isNonNegative(value: Value): boolean {
    return this.of(value).min >= 0;
  }

  private derive(value: Value, depth: number): Range {
    const { type, args } = value;
    switch (value.op) {
      case "splat":
        return this.of(args[0], depth);
      case "sext":
        return args[0].type.bits === 1 ? wrapping(type, -1, 0) : this.of(args[0], depth);
      case "zext": {
        if (args[0].type.bits === 1) return wrapping(type, 0, 1);
        const from = this.of(args[0], depth);
        return from.min >= 0 ? from : wrapping(type, 0, 2 ** args[0].type.bits - 1, from.lowZeros);
      }
      case "trunc": {
        const from = this.of(args[0], depth);
        return wrapping(type, from.min, from.max, from.lowZeros);
      }
      case "select": {
        const a = this.of(args[1], depth);
        const b = this.of(args[2], depth);
        return wrapping(type, Math.min(a.min, b.min), Math.max(a.max, b.max), Math.min(a.lowZeros, b.lowZeros));
      }
      case "clz":
      case "ctz":
      case "popcount":
        return wrapping(type, 0, type.bits);
      case "shl":
      case "lshr":
      case "ashr":
        return shifted(value, this.of(args[0], depth));
      case "add":
      case "sub":
      case "mul":
      case "sdiv":
      case "udiv":
      case "srem":
      case "urem":
        return arithmetic(value, this.of(args[0], depth), this.of(args[1], depth));
      case "and":
      case "or":
      case "xor":
      case "smin":
      case "smax":
      case "umin":
      case "umax":
      case "bounded":
        return bitwiseOrMinMax(value, this.of(args[0], depth), this.of(args[1], depth));
      default:
        return anyValue(type);
    }
  }
}

function ofConstant(type: Type, exact: bigint): Range {
  const number = Number(exact);
  if (number === 0) return wrapping(type, 0, 0, type.bits);
  // Arithmetic on `bigint` allocates, and most constants are small.
  return wrapping(type, number, number, type.bits <= 32 ? 31 - Math.clz32(number & -number) : trailingZeros(exact));
}

function shifted({ op, type, args }: Value, a: Range): Range {
  const literal = integerValue(args[1]);
  if (literal === undefined) {
    return op === "shl" || a.min < 0 ? anyValue(type) : wrapping(type, 0, a.max);
  }
  const count = Number(literal & BigInt(type.bits - 1));
  const scale = 2 ** count;
  if (op === "shl") return wrapping(type, a.min * scale, a.max * scale, a.lowZeros + count);
  if (op === "lshr" && a.min < 0) return wrapping(type, 0, 2 ** (type.bits - count) - 1);
  const limit = 2 ** (type.bits - 1 - count);
  const min = Math.max(Math.floor(a.min / scale), -limit);
  return wrapping(type, min, Math.min(Math.floor(a.max / scale), limit - 1));
}

function arithmetic({ op, type }: Value, a: Range, b: Range): Range {
  const lowZeros = Math.min(a.lowZeros, b.lowZeros);
  if (op === "add") return wrapping(type, a.min + b.min, a.max + b.max, lowZeros);
  if (op === "sub") return wrapping(type, a.min - b.max, a.max - b.min, lowZeros);
  if (op === "mul") {
    const corners = [a.min * b.min, a.min * b.max, a.max * b.min, a.max * b.max];
    return wrapping(type, Math.min(...corners), Math.max(...corners), a.lowZeros + b.lowZeros);
  }
  if (op === "sdiv" || op === "udiv") {
    if (a.min < 0 || (op === "sdiv" && b.min < 0)) return anyValue(type);
    return wrapping(type, 0, Math.floor(a.max / Math.max(b.min, 1)));
  }
  const below = b.min >= 0 ? Math.max(b.max - 1, 0) : Infinity;
  if (a.min >= 0) return wrapping(type, 0, Math.min(a.max, below));
  return wrapping(type, op === "urem" ? 0 : -below, below);
}

/** Bitwise operations, minimum and maximum. */
function bitwiseOrMinMax({ op, type }: Value, a: Range, b: Range): Range {
  const lowZeros = Math.min(a.lowZeros, b.lowZeros);
  const lesserUnsigned = Math.min(a.min >= 0 ? a.max : Infinity, b.min >= 0 ? b.max : Infinity);
  switch (op) {
    case "and":
      return wrapping(type, 0, lesserUnsigned, Math.max(a.lowZeros, b.lowZeros));
    case "umin":
      return wrapping(type, 0, lesserUnsigned, lowZeros);
    case "bounded":
      return wrapping(type, 0, lesserUnsigned, a.lowZeros);
    case "smin":
      return wrapping(type, Math.min(a.min, b.min), Math.min(a.max, b.max), lowZeros);
    case "smax":
      return wrapping(type, Math.max(a.min, b.min), Math.max(a.max, b.max), lowZeros);
    default:
      if (a.min < 0 || b.min < 0) return anyValue(type, lowZeros);
      return wrapping(type, 0, coveringMask(Math.max(a.max, b.max)), lowZeros);
  }
}
