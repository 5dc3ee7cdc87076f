// Constant folding, bit-exact with the semantics in ops.ts.
//
// Floats are computed as doubles. For `f32` that rounds twice, which is harmless for the basic
// operations because a double has more than twice the precision; `fma` and conversions from `i64` need
// more care. JavaScript may change a NaN's sign or payload, so operations that would expose them are
// not folded.

import type { Constant, Op } from "../../../ir/core/ops.ts";
import type { Type } from "../../../ir/core/types.ts";

/**
 * `from` is the type of the operands. The result still has to be wrapped or rounded to `type`, as
 * `constant` does. It is undefined if the operation cannot be folded.
 */
export function evaluate(op: Op, type: Type, from: Type, args: readonly Constant[]): Constant | undefined {
  if (op === "bitcast") return type.lanes === from.lanes ? reinterpret(args[0], type) : undefined;
  if (from.isFloat) return evaluateFloat(op, type, args as readonly number[]);
  const [a, b] = args as readonly bigint[];
  return args.length === 1 ? evaluateUnary(op, type, from.bits, a) : evaluateBinary(op, from.bits, a, b);
}

const truth = (holds: boolean): bigint => (holds ? 1n : 0n);

function evaluateBinary(op: Op, bits: number, a: bigint, b: bigint): bigint | undefined {
  switch (op) {
    case "add":
      return a + b;
    case "sub":
      return a - b;
    case "mul":
      return a * b;
    case "and":
      return a & b;
    case "or":
      return a | b;
    case "xor":
      return a ^ b;
    case "eq":
      return truth(a === b);
    case "ne":
      return truth(a !== b);
    case "slt":
      return truth(a < b);
    case "sle":
      return truth(a <= b);
    case "smin":
      return a < b ? a : b;
    case "smax":
      return a < b ? b : a;
    case "bounded":
      return a;
    // INT_MIN / -1 wraps to INT_MIN, which is the result that the IR defines.
    case "sdiv":
      return b === 0n ? a : a / b;
    case "srem":
      return b === 0n ? 0n : a % b;
    case "smulhi":
      return (a * b) >> BigInt(bits);
    case "shl":
      return a << (b & BigInt(bits - 1));
    case "ashr":
      return a >> (b & BigInt(bits - 1));
    default:
      return evaluateUnsigned(op, BigInt(bits), BigInt.asUintN(bits, a), BigInt.asUintN(bits, b));
  }
}

function evaluateUnsigned(op: Op, bits: bigint, a: bigint, b: bigint): bigint | undefined {
  switch (op) {
    case "ult":
      return truth(a < b);
    case "ule":
      return truth(a <= b);
    case "umin":
      return a < b ? a : b;
    case "umax":
      return a < b ? b : a;
    case "udiv":
      return b === 0n ? a : a / b;
    case "urem":
      return b === 0n ? 0n : a % b;
    case "umulhi":
      return (a * b) >> bits;
    case "lshr":
      return a >> (b % bits);
    case "rotl":
      return (a << (b % bits)) | (a >> (bits - (b % bits)));
    default:
      return undefined;
  }
}

function evaluateUnary(op: Op, type: Type, bits: number, a: bigint): Constant | undefined {
  const unsigned = BigInt.asUintN(bits, a);
  switch (op) {
    case "sext":
      return BigInt.asIntN(bits, a);
    case "zext":
    case "trunc":
    case "ptrtoint":
    case "inttoptr":
      return unsigned;
    case "sitofp":
      return integerToFloat(a, type);
    case "uitofp":
      return integerToFloat(unsigned, type);
    case "clz":
      return BigInt(bits - bitLength(unsigned));
    case "ctz":
      return BigInt(a === 0n ? bits : trailingZeros(a));
    case "popcount":
      return BigInt(unsigned.toString(2).replaceAll("0", "").length);
    default:
      return undefined;
  }
}

export function bitLength(unsigned: bigint): number {
  const high = Number(unsigned >> 32n);
  return high === 0 ? 32 - Math.clz32(Number(unsigned)) : 64 - Math.clz32(high);
}

/** The value must not be 0. */
export function trailingZeros(value: bigint): number {
  return bitLength(value & -value) - 1;
}

/** The exponent, if the value's low `bits` bits are a power of two. */
export function exactLog2(value: bigint, bits: number): number | undefined {
  const unsigned = BigInt.asUintN(bits, value);
  return unsigned > 0n && (unsigned & (unsigned - 1n)) === 0n ? bitLength(unsigned) - 1 : undefined;
}

function integerToFloat(value: bigint, type: Type): number {
  const magnitude = value < 0n ? -value : value;
  if (type.bits === 64 || magnitude < 1n << 53n) return Number(value);
  // Replace the low bits by a sticky bit. The conversion to double is then exact, which avoids double rounding.
  const sticky = (magnitude & 0x7ffn) === 0n ? 0n : 0x800n;
  const exact = Number((magnitude & ~0x7ffn) | sticky);
  return value < 0n ? -exact : exact;
}

function evaluateFloat(op: Op, type: Type, [a, b, c]: readonly number[]): Constant | undefined {
  switch (op) {
    case "fadd":
      return a + b;
    case "fsub":
      return a - b;
    case "fmul":
      return a * b;
    case "fdiv":
      return a / b;
    case "fma":
      return fusedMultiplyAdd(type, a, b, c);
    case "fneg":
      return Number.isNaN(a) ? undefined : -a;
    case "fabs":
      return Number.isNaN(a) ? undefined : Math.abs(a);
    case "sqrt":
      return Math.sqrt(a);
    case "floor":
      return Math.floor(a);
    case "ceil":
      return Math.ceil(a);
    case "ftrunc":
      return Math.trunc(a);
    case "rint":
      return Math.abs(a % 1) === 0.5 ? 2 * Math.round(a / 2) : Math.round(a);
    case "feq":
      return truth(a === b);
    case "fne":
      return truth(a !== b);
    case "flt":
      return truth(a < b);
    case "fle":
      return truth(a <= b);
    case "fconvert":
      return a;
    case "fptosi":
      return saturate(a, -(1n << BigInt(type.bits - 1)), (1n << BigInt(type.bits - 1)) - 1n);
    case "fptoui":
      return saturate(a, 0n, (1n << BigInt(type.bits)) - 1n);
    default:
      return undefined;
  }
}

function saturate(value: number, min: bigint, max: bigint): bigint {
  if (Number.isNaN(value)) return 0n;
  if (value <= min) return min;
  return value >= max ? max : BigInt(Math.trunc(value));
}

const scratch = new DataView(new ArrayBuffer(8));

/** Folds only if both factors are exactly representable as `f32`, since their product is then an exact double. */
function fusedMultiplyAdd(type: Type, a: number, b: number, c: number): number | undefined {
  if (Math.fround(a) !== a || Math.fround(b) !== b) return undefined;
  const product = a * b;
  const sum = product + c;
  if (type.bits === 64 || !Number.isFinite(sum)) return sum;

  // Round the sum to odd, using its exact error (Knuth's TwoSum), so that rounding it again to `f32` is correct.
  const addend = sum - product;
  const error = product - (sum - addend) + (c - addend);
  scratch.setFloat64(0, sum);
  const bits = scratch.getBigUint64(0);
  if (error === 0 || (bits & 1n) === 1n) return sum;
  scratch.setBigUint64(0, error > 0 === sum > 0 ? bits + 1n : bits - 1n);
  return scratch.getFloat64(0);
}

function reinterpret(value: Constant, type: Type): Constant | undefined {
  if (typeof value === "number") {
    if (Number.isNaN(value)) return undefined;
    if (type.bits === 32) scratch.setFloat32(4, value);
    else scratch.setFloat64(0, value);
    return scratch.getBigInt64(0);
  }
  scratch.setBigInt64(0, value);
  const float = type.bits === 32 ? scratch.getFloat32(4) : scratch.getFloat64(0);
  return Number.isNaN(float) ? undefined : float;
}
