// Expansions of integer operations that some instruction sets lack. Most are from Warren's "Hacker's Delight".

import type { Builder } from "../../../ir/core/builder.ts";
import { constant, integerValue, type Value } from "../../../ir/core/module.ts";
import { I64, scalarOf, withLanes } from "../../../ir/core/types.ts";
import { isSafeDivisor } from "../../patterns.ts";
import { laneNumbers } from "./expand.ts";

/** The low 32 bits of each 64-bit lane of `a`, times those of `b`. */
export type WideningMultiply = (a: Value, b: Value) => Value;

export function scalarise(inst: Value, build: Builder): Value {
  const lanes = laneNumbers(inst.type.lanes).map((lane) => {
    const args = inst.args.map((arg) => build.extract(arg, lane));
    return build.emit(inst.op, scalarOf(inst.type), args, inst.attr);
  });
  return build.vector(lanes);
}

export function minOrMaxBySelect({ op, args: [a, b] }: Value, build: Builder): Value {
  const isLess = build.op(op[0] === "s" ? "slt" : "ult", a, b);
  return op.endsWith("min") ? build.select(isLess, a, b) : build.select(isLess, b, a);
}

export function rotateByShifts({ type, args: [value, count] }: Value, build: Builder): Value {
  const known = integerValue(count);
  const opposite = known === undefined ? build.op("sub", constant(type, 0), count) : constant(type, -known);
  return build.op("or", build.op("shl", value, count), build.op("lshr", value, opposite));
}

/** A vector shift gives 0 for a count beyond the width, where the IR takes it modulo the width. */
export function maskShiftCount({ op, type, args: [value, count] }: Value, build: Builder): Value | undefined {
  return isShortCount(count)
    ? undefined
    : build.emit(op, type, [value, build.op("and", count, type.bits - 1)], undefined);
}

function isShortCount(count: Value): boolean {
  if (count.op === "splat") return count.args[0].op === "and" && isShortCount(count.args[0]);
  if (count.op === "vector") return count.args.every((lane) => isBelowWidth(lane));
  return count.op === "const" || (count.op === "and" && isBelowWidth(count.args[1]));
}

function isBelowWidth(value: Value): boolean {
  const known = integerValue(value);
  return known !== undefined && known >= 0n && known < value.type.bits;
}

/** Complementing a negative value before and after a logical shift fills it with ones. */
export function arithmeticShiftByLogical({ type, args: [value, count] }: Value, build: Builder): Value {
  const sign = build.convert("sext", build.op("slt", value, 0), type);
  return build.op("xor", build.op("lshr", build.op("xor", value, sign), count), sign);
}

/** The divisor, or 1 where the hardware would trap. That is how the IR defines those cases. */
export function safeDivisor({ op, type, args: [dividend, divisor] }: Value, build: Builder): Value {
  if (isSafeDivisor(divisor)) return divisor;
  let traps = build.op("eq", divisor, 0);
  if (op[0] === "s") {
    const differences = build.op("or", build.op("xor", dividend, 1n << BigInt(type.bits - 1)), build.not(divisor));
    traps = build.op("or", traps, build.op("eq", differences, 0));
  }
  return build.select(traps, constant(type, 1), divisor);
}

/** Sums the bits in parallel: in fields of 2 bits, then 4, then 8, and so on. */
export function populationCount(value: Value, build: Builder): Value {
  const repeated = (byte: bigint): bigint => byte * 0x0101010101010101n;
  const field = (x: Value, shift: number, byte: bigint): Value =>
    build.op("and", build.op("lshr", x, shift), repeated(byte));
  let sums = build.op("sub", value, field(value, 1, 0x55n));
  sums = build.op("add", build.op("and", sums, repeated(0x33n)), field(sums, 2, 0x33n));
  sums = build.op("and", build.op("add", sums, build.op("lshr", sums, 4)), repeated(0x0fn));
  for (let shift = 8; shift < value.type.bits; shift *= 2) sums = build.op("add", sums, build.op("lshr", sums, shift));
  return build.op("and", sums, 0x7f);
}

export function leadingZerosBySmearing(value: Value, build: Builder): Value {
  let smeared = value;
  for (let shift = 1; shift < value.type.bits; shift *= 2)
    smeared = build.op("or", smeared, build.op("lshr", smeared, shift));
  return build.op("popcount", build.not(smeared));
}

/** Ones in place of the trailing zeros, and zeros elsewhere. */
export function trailingZeroMask(value: Value, build: Builder): Value {
  return build.op("and", build.not(value), build.op("add", value, -1));
}

/** For 32 bits. */
export function multiplyHighByWidening({ op, type, args }: Value, build: Builder): Value {
  const [a, b] = args.map((arg) => build.resize(arg, withLanes(I64, type.lanes), op === "smulhi"));
  return build.convert("trunc", build.op("lshr", build.op("mul", a, b), 32), type);
}

/** Long multiplication in 32-bit digits. */
export function multiply64({ args: [a, b] }: Value, build: Builder, multiply: WideningMultiply): Value {
  const crossTerms = [multiply(highHalf(a, build), b)];
  const bHigh = highHalf(b, build);
  if (integerValue(bHigh) !== 0n) crossTerms.push(multiply(a, bHigh));
  const cross = crossTerms.reduce((sum, term) => build.op("add", sum, term));
  return build.op("add", multiply(a, b), build.op("shl", cross, 32));
}

/** The upper half of the same long multiplication. No sum here can carry out of 64 bits. */
export function multiplyHigh64({ op, args: [a, b] }: Value, build: Builder, multiply: WideningMultiply): Value {
  const [aHigh, bHigh] = [highHalf(a, build), highHalf(b, build)];
  const first = build.op("add", multiply(aHigh, b), highHalf(multiply(a, b), build));
  const second = build.op("add", multiply(a, bHigh), build.op("and", first, 0xffffffffn));
  const high = build.op(
    "add",
    build.op("add", multiply(aHigh, bHigh), highHalf(first, build)),
    highHalf(second, build),
  );
  if (op === "umulhi") return high;
  const ifNegative = (test: Value, value: Value): Value =>
    build.select(build.op("slt", test, 0), value, constant(value.type, 0));
  return build.op("sub", build.op("sub", high, ifNegative(a, b)), ifNegative(b, a));
}

function highHalf(value: Value, build: Builder): Value {
  const known = integerValue(value);
  return known === undefined ? build.op("lshr", value, 32) : constant(value.type, BigInt.asUintN(64, known) >> 32n);
}
