// Peephole rules for integer and `i1` arithmetic. They establish these canonical forms: `x - c` is an
// addition, multiplication and unsigned division by a power of two are shifts, a constant shift count
// is in range, and the constants in a chain of one associative operation are combined.

import { constant, integerValue, isAllOnes, sameValue, type Value } from "../../../ir/core/module.ts";
import type { PlainOp } from "../../../ir/core/ops.ts";
import { invertComparison } from "./comparison-rules.ts";
import { exactLog2 } from "./evaluate.ts";
import type { Folder } from "./folder.ts";
import { constantOperand, extendedBoolean, isZero, negatedOperand } from "./patterns.ts";
import { coveringMask } from "./ranges.ts";

export function foldInteger(inst: Value, build: Folder): Value | undefined {
  switch (inst.op) {
    case "add":
      return foldAdd(inst, build);
    case "sub":
      return foldSub(inst, build);
    case "mul":
      return foldMul(inst, build);
    case "sdiv":
    case "udiv":
    case "srem":
    case "urem":
      return foldDivision(inst, build);
    case "and":
    case "or":
      return foldAndOr(inst, build) ?? mergeConstants(inst, build) ?? foldBits(inst, build);
    case "xor":
      return foldXor(inst, build) ?? mergeConstants(inst, build) ?? foldBits(inst, build);
    case "shl":
    case "lshr":
    case "ashr":
    case "rotl":
      return foldShift(inst, build);
    case "smin":
    case "smax":
    case "umin":
    case "umax":
    case "bounded":
      return foldMinMax(inst, build);
    case "smulhi":
    case "umulhi":
      return isZero(inst.args[1]) ? inst.args[1] : undefined;
    default:
      return undefined;
  }
}

/** (x op c) op d becomes x op (c op d), for an associative operation. */
function mergeConstants({ op, args: [a, b] }: Value, build: Folder): Value | undefined {
  if (b.op !== "const" || a.op !== op || a.args[1].op !== "const") return undefined;
  return build.op(op as PlainOp, a.args[0], build.op(op as PlainOp, a.args[1], b));
}

function foldAdd(inst: Value, build: Folder): Value | undefined {
  const [a, b] = inst.args;
  if (isZero(b)) return a;
  if (a.op === "sub") {
    if (a.args[1] === b) return a.args[0];
    if (isZero(a.args[0])) return build.op("sub", b, a.args[1]);
    if (a.args[0].op === "const" && b.op === "const") return build.op("sub", build.op("add", a.args[0], b), a.args[1]);
  }
  if (b.op === "sub") {
    if (b.args[1] === a) return b.args[0];
    if (isZero(b.args[0])) return build.op("sub", a, b.args[1]);
  }
  return mergeConstants(inst, build);
}

function foldSub({ type, args: [a, b] }: Value, build: Folder): Value | undefined {
  if (a === b) return constant(type, 0);
  if (b.op === "const") return build.op("add", a, -b.attr);
  if (a.op === "add") {
    if (a.args[0] === b) return a.args[1];
    if (a.args[1] === b) return a.args[0];
    if (b.op === "add" && a.args[0] === b.args[0]) return build.op("sub", a.args[1], b.args[1]);
  }
  if (b.op === "add" && b.args[0] === a) return build.op("sub", constant(type, 0), b.args[1]);
  if (b.op === "sub") {
    if (sameValue(b.args[0], a)) return b.args[1];
    if (isZero(b.args[0])) return build.op("add", a, b.args[1]);
  }
  return undefined;
}

function foldMul(inst: Value, build: Folder): Value | undefined {
  const [a, b] = inst.args;
  const factor = integerValue(b);
  if (factor === undefined) return undefined;
  if (factor === 0n) return b;
  if (factor === -1n) return build.op("sub", constant(inst.type, 0), a);
  const exponent = exactLog2(factor, inst.type.bits);
  if (exponent !== undefined) return exponent === 0 ? a : build.op("shl", a, exponent);
  if (constantOperand(a, "shl") !== undefined) return build.op("mul", a.args[0], build.op("shl", b, a.args[1]));
  return mergeConstants(inst, build);
}

function foldDivision({ op, type, args: [a, b] }: Value, build: Folder): Value | undefined {
  const isRemainder = op === "srem" || op === "urem";
  const divisor = integerValue(b);
  if (isZero(a)) return a;
  if (divisor === 0n || divisor === 1n) return isRemainder ? constant(type, 0) : a;

  const dividends = build.ranges.of(a);
  if (dividends.min >= 0 && dividends.max < build.ranges.of(b).min) return isRemainder ? a : constant(type, 0);
  if (divisor === undefined) return undefined;
  if (op === "sdiv" || op === "srem") {
    if (divisor === -1n) return isRemainder ? constant(type, 0) : build.op("sub", constant(type, 0), a);
    return divisor > 0n && dividends.min >= 0 ? build.op(isRemainder ? "urem" : "udiv", a, b) : undefined;
  }
  const exponent = exactLog2(divisor, type.bits);
  if (exponent === undefined) return undefined;
  return isRemainder ? build.op("and", a, divisor - 1n) : build.op("lshr", a, exponent);
}

/** The laws of Boolean algebra that hold for both `and` and `or`: identity, complement, idempotence and absorption. */
function foldAndOr({ op, type, args: [a, b] }: Value, build: Folder): Value | undefined {
  const isAnd = op === "and";
  if (a === b || (isAnd ? isAllOnes(b) : isZero(b))) return a;
  if (isAnd ? isZero(b) : isAllOnes(b)) return b;
  if (areComplements(a, b)) return constant(type, isAnd ? 0 : -1);

  const dual = isAnd ? "or" : "and";
  if (b.op === op && b.args.includes(a)) return b;
  if (a.op === op && a.args.includes(b)) return a;
  if (b.op === dual && b.args.includes(a)) return a;
  if (a.op === dual && a.args.includes(b)) return b;

  // (m & c) | (m & ~c) is m. The vectoriser produces this when lanes reconverge after a branch.
  if (a.op === dual && b.op === dual) {
    const shared = a.args.find((operand) => b.args.includes(operand));
    if (shared && areComplements(otherOperand(a, shared), otherOperand(b, shared))) return shared;
  }
  return op === "or" ? foldRotation(a, b, build) : undefined;
}

function otherOperand(inst: Value, operand: Value): Value {
  return inst.args[inst.args[0] === operand ? 1 : 0];
}

function areComplements(a: Value, b: Value): boolean {
  if (negatedOperand(a) === b || negatedOperand(b) === a) return true;
  if (a.type.bits !== 1) return false;
  const inverse = invertComparison(a);
  if (inverse?.op !== b.op) return false;
  return sameValue(inverse.left, b.args[0]) && sameValue(inverse.right, b.args[1]);
}

function foldRotation(a: Value, b: Value, build: Folder): Value | undefined {
  const [left, right] = a.op === "shl" ? [a, b] : [b, a];
  const up = constantOperand(left, "shl");
  const down = constantOperand(right, "lshr");
  if (up === undefined || down === undefined || left.args[0] !== right.args[0]) return undefined;
  return up + down === BigInt(a.type.bits) ? build.op("rotl", left.args[0], up) : undefined;
}

function foldXor({ type, args: [a, b] }: Value, build: Folder): Value | undefined {
  if (isZero(b)) return a;
  if (a === b) return constant(type, 0);
  if (a.op === "xor" && a.args.includes(b)) return otherOperand(a, b);
  if (b.op === "xor" && b.args.includes(a)) return otherOperand(b, a);
  const inverse = type.bits === 1 && isAllOnes(b) ? invertComparison(a) : undefined;
  return inverse && build.op(inverse.op, inverse.left, inverse.right);
}

/** Rules for bitwise operations on integers wider than `i1`. */
function foldBits({ op, type, args: [a, b] }: Value, build: Folder): Value | undefined {
  if (type.bits === 1) return undefined;

  // C computes conditions as `int`. Do the logic on the `i1` values, and extend once.
  const left = extendedBoolean(a);
  if (left) {
    const isTrue = integerValue(b) === (a.op === "zext" ? 1n : -1n);
    const right = isTrue ? constant(left.type, 1) : a.op === b.op ? extendedBoolean(b) : undefined;
    if (right) return build.convert(a.op as PlainOp, build.op(op as PlainOp, left, right), type);
  }

  const mask = integerValue(b);
  if (op === "xor" || mask === undefined) return undefined;
  const { min, max, lowZeros } = build.ranges.of(a);
  if (op === "or") {
    // LLVM writes an addition that cannot carry as `or`, which would hide that `a[8 * i]` and `a[8 * i + 1]` are adjacent.
    const isSum = mask > 0n && mask < 1n << BigInt(lowZeros);
    return isSum ? build.op("add", a, b) : undefined;
  }
  const possible = (min >= 0 ? BigInt(coveringMask(max)) : -1n) & (-1n << BigInt(Math.min(lowZeros, type.bits)));
  if (BigInt.asUintN(type.bits, possible & ~mask) === 0n) return a;
  return (possible & mask) === 0n ? constant(type, 0) : undefined;
}

function foldShift({ op, type, args: [a, b] }: Value, build: Folder): Value | undefined {
  const shift = op as PlainOp;
  const countMask = BigInt(type.bits - 1);
  if (isZero(a)) return a;
  const count = integerValue(b);
  if (count === undefined) {
    const mask = constantOperand(b, "and");
    return mask !== undefined && (mask & countMask) === countMask ? build.op(shift, a, b.args[0]) : undefined;
  }
  if (count === 0n) return a;
  if (count !== (count & countMask)) return build.op(shift, a, count & countMask);

  const earlier = a.args.length === 2 ? integerValue(a.args[1]) : undefined;
  if (earlier !== undefined) {
    if (a.op === op) {
      const total = count + (earlier & countMask);
      if (total <= countMask || op === "rotl") return build.op(shift, a.args[0], total);
      return op === "ashr" ? build.op(shift, a.args[0], countMask) : constant(type, 0);
    }
    if (op === "shl" && a.op === "mul") return build.op("mul", a.args[0], earlier << count);
    if (op === "lshr" && a.op === "shl" && earlier === count) {
      return build.op("and", a.args[0], (1n << (BigInt(type.bits) - count)) - 1n);
    }
  }
  if (op === "shl" || op === "rotl") return undefined;
  const { min, max } = build.ranges.of(a);
  if (min >= 0 && max < 2 ** Number(count)) return constant(type, 0);
  return op === "ashr" && min >= -1 && max <= 0 ? a : undefined;
}

function foldMinMax({ op, args: [a, b] }: Value, build: Folder): Value | undefined {
  if (a === b) return a;
  if (isZero(b) && (op === "umin" || op === "bounded")) return b;
  const left = build.ranges.of(a);
  const right = build.ranges.of(b);
  if (op !== "smin" && op !== "smax" && (left.min < 0 || right.min < 0)) return undefined;
  const wantsLesser = op !== "smax" && op !== "umax";
  if (left.max <= right.min) return wantsLesser ? a : b;
  if (right.max <= left.min) return wantsLesser ? b : a;
  return undefined;
}
