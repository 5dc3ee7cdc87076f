// Spells arithmetic, comparisons and conversions on vectors. What is left over goes lane by lane.

import { integerValue, type Value } from "../../ir/core/module.ts";
import { OPS } from "../../ir/core/ops.ts";
import { isSafeDivisor, matchExtendedProduct } from "../patterns.ts";
import { range, scalarLiteral, scalarType, unsigned } from "./c-types.ts";
import type { FunctionWriter } from "./function-writer.ts";
import { blend, packLowHalves, widenHalves } from "./lanes.ts";
import { lowestOf, OPERATORS, spellScalar, spellShift, spellWins } from "./scalar.ts";

export function spellVector(writer: FunctionWriter, inst: Value): readonly string[] {
  const { form } = OPS[inst.op];
  if (form === "compare") return compare(writer, inst);
  const parts = form === "convert" ? convert(writer, inst) : arithmetic(writer, inst);
  return parts ?? laneByLane(writer, inst);
}

function laneByLane(writer: FunctionWriter, inst: Value): string[] {
  const lanes = range(writer.lanes).map((lane) => {
    const operands = inst.args.map((arg) => writer.lane(arg, lane));
    return writer.keep(scalarType(inst.type), spellScalar(inst, operands));
  });
  return writer.assemble(inst.type, lanes);
}

/** Applies `apply` to the first part of every operand, and then to the second. */
function eachPart(writer: FunctionWriter, args: readonly Value[], apply: (...parts: string[]) => string): string[] {
  const operands = args.map((arg) => writer.parts(arg));
  return operands[0].map((_, index) => apply(...operands.map((parts) => parts[index])));
}

function arithmetic(writer: FunctionWriter, inst: Value): readonly string[] | undefined {
  const { op, args } = inst;
  const { bits } = inst.type;
  const type = writer.typeOf(inst.type);
  const product = op === "mul" ? matchExtendedProduct(inst) : undefined;
  if (product) return eachPart(writer, args, (a, b) => `product_${product.signed ? "s" : "u"}(${a}, ${b})`);
  if (OPERATORS[op]) return eachPart(writer, args, (a, b) => `${a} ${OPERATORS[op]} ${b}`);
  switch (op) {
    case "bitcast":
      return eachPart(writer, args, (a) => `(${type})${a}`);
    case "fneg":
      return eachPart(writer, args, (a) => `-${a}`);
    case "fabs":
      return eachPart(writer, args, (a) => `(${type})((vi${bits})${a} & ${2n ** BigInt(bits - 1) - 1n})`);
    case "shl":
    case "lshr":
    case "ashr":
    case "rotl": {
      const byBytes = op === "rotl" ? rotateBytes(writer, inst) : undefined;
      const isUniform = args[1].op === "const" || args[1].op === "splat";
      return (
        byBytes ??
        eachPart(writer, args, (a, b) => spellShift(op, type, a, isUniform ? writer.lane(args[1], 0) : b, bits))
      );
    }
    case "smin":
    case "smax":
    case "umin":
    case "umax":
      if (bits === 32) return eachPart(writer, args, (a, b) => `${op}(${a}, ${b})`);
      return eachPart(writer, args, (a, b) => blend(type, `(vi64)(${spellWins(op, type, a, b)})`, a, b));
    case "smulhi":
    case "umulhi":
      return eachPart(writer, args, (a, b) => (bits === 32 ? multiplyHigh : multiplyWideHigh)(writer, op[0], a, b));
    case "sdiv":
    case "udiv":
    case "srem":
    case "urem":
      return bits === 32 ? [divide(writer, inst)] : undefined;
    case "clz":
    case "ctz":
    case "popcount":
      if (bits === 32) return [countBits(writer, op, writer.whole(args[0]))];
      return op === "popcount" ? eachPart(writer, args, (a) => `popcount_64(${a})`) : undefined;
    default:
      return eachPart(writer, args, (...parts) => `${op}_${inst.type.element}(${parts.join(", ")})`);
  }
}

/** A rotation by whole bytes is one shuffle, where any other is two shifts and an `or`. */
function rotateBytes(writer: FunctionWriter, { type, args }: Value): string[] | undefined {
  const count = integerValue(args[1]);
  if (count === undefined || count % 8n !== 0n) return undefined;
  const size = type.bits / 8;
  const by = Number(BigInt.asUintN(8, count) / 8n) % size;
  const picks = range(4 * writer.lanes).map((byte) => byte - (byte % size) + (((byte % size) + size - by) % size));
  return writer
    .parts(args[0])
    .map((a) => `(${writer.typeOf(type)})shuffle(vu8, (vu8)${a}, (vu8)${a}, ${picks.join(",")})`);
}

function multiplyHigh(writer: FunctionWriter, sign: string, a: string, b: string): string {
  const upper = (words: string): string => `(vi64)((vu64)${words} >> 32)`;
  const evens = writer.keep("vi64", `product_${sign}((vi64)${a}, (vi64)${b})`);
  const odds = writer.keep("vi64", `product_${sign}(${upper(a)}, ${upper(b)})`);
  const picks = range(writer.lanes).map((lane) => lane + (lane % 2) * writer.lanes);
  return `shuffle(vi32, (vi32)${upper(evens)}, (vi32)${odds}, ${picks.join(",")})`;
}

/** Long multiplication in 32-bit digits. No sum here can carry out of 64 bits. */
function multiplyWideHigh(writer: FunctionWriter, sign: string, a: string, b: string): string {
  const keep = (expression: string): string => writer.keep("vu64", `(vu64)(${expression})`);
  const [aHigh, bHigh] = [a, b].map((each) => keep(`(vu64)${each} >> 32`));
  const product = (x: string, y: string): string => `(vu64)product_u((vi64)${x}, (vi64)${y})`;
  const first = keep(`${product(aHigh, b)} + (${product(a, b)} >> 32)`);
  const second = keep(`${product(a, bHigh)} + (${first} & 0xffffffff)`);
  const high = `(vi64)(${product(aHigh, bHigh)} + (${first} >> 32) + (${second} >> 32))`;
  return sign === "u" ? high : `${high} - ((vi64)(${a} < 0) & ${b}) - ((vi64)(${b} < 0) & ${a})`;
}

/** Each half goes into the mantissa of a power of two, which is taken off again exactly. Only their sum rounds. */
function doubleOfWide(part: string, sign: string): string {
  const [highBits, bias] =
    sign === "s" ? ["0x4530000080000000", "0x1.00000801p84"] : ["0x4530000000000000", "0x1.00000001p84"];
  return `((vf64)((vu64)${part} >> 32 ^ ${highBits}) - ${bias}) + (vf64)((${part} & 0xffffffff) | 0x4330000000000000)`;
}

/** A quotient of doubles is close enough to the true one that it truncates to the same 32-bit integer. */
function divide(writer: FunctionWriter, inst: Value): string {
  const sign = inst.op[0];
  const dividend = writer.whole(inst.args[0]);
  let divisor = writer.whole(inst.args[1]);
  if (!isSafeDivisor(inst.args[1])) {
    // A mask is -1, so this takes 0 to 1, and -1 to 1 where the quotient would overflow.
    const overflows = sign === "s" ? ` - (((${dividend} == ${lowestOf(inst.type)}) & (${divisor} == -1)) << 1)` : "";
    divisor = writer.keep("vi32", `${divisor} - (${divisor} == 0)${overflows}`);
  }
  const [numerators, denominators] = [dividend, divisor].map((words) => widenHalves(`double_of_${sign}`, words));
  const quotients = numerators.map((part, index) => writer.keep("vf64", `${part} / ${denominators[index]}`));
  const quotient = narrowHalves(writer, `${sign}_of_double`, quotients);
  return inst.op.endsWith("div") ? quotient : `${dividend} - ${quotient} * ${divisor}`;
}

function narrowHalves(writer: FunctionWriter, macro: string, parts: readonly string[]): string {
  return `join(${parts.map((part) => writer.keep("hi32", `${macro}(${part})`)).join(", ")})`;
}

/** Turns the zeros to be counted into the only ones, and adds up the ones in ever larger fields. */
function countBits(writer: FunctionWriter, op: "clz" | "ctz" | "popcount", words: string): string {
  let x = writer.keep("vu32", `(vu32)${words}`);
  const step = (expression: string): void => {
    x = writer.keep("vu32", expression);
  };
  if (op === "clz") for (const distance of [1, 2, 4, 8, 16]) step(`${x} | ${x} >> ${distance}`);
  if (op !== "popcount") step(op === "clz" ? `~${x}` : `~${x} & (${x} - 1)`);
  step(`${x} - (${x} >> 1 & 0x55555555)`);
  step(`(${x} & 0x33333333) + (${x} >> 2 & 0x33333333)`);
  return `(vi32)(((${x} + (${x} >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24)`;
}

function compare(writer: FunctionWriter, inst: Value): string[] {
  const { type } = inst.args[0];
  const cast = OPERATORS[inst.op] ? "" : `(${unsigned(writer.typeOf(type))})`;
  const operator = OPERATORS[inst.op] ?? (inst.op === "ult" ? "<" : "<=");
  const maskType = type.bits === 64 ? "vi64" : "vi32";
  const masks = eachPart(writer, inst.args, (a, b) => `(${maskType})(${cast}${a} ${operator} ${cast}${b})`);
  if (type.bits < 64) return masks;
  const wide = masks.map((mask) => writer.keep("vi64", mask));
  writer.wideMasks.set(inst, wide);
  return [packLowHalves(writer, wide)];
}

function convert(writer: FunctionWriter, inst: Value): readonly string[] | undefined {
  const [source] = inst.args;
  const parts = writer.parts(source);
  const [fromWide, toWide] = [source.type.bits === 64, inst.type.bits === 64];
  const sign = inst.op === "sext" || inst.op === "sitofp" || inst.op === "fptosi" ? "s" : "u";
  switch (inst.op) {
    case "sext":
    case "zext": {
      const words = extendToWords(writer, source, sign === "s");
      return toWide ? widenHalves(`widen_${sign}`, writer.keep("vi32", words)) : [words];
    }
    case "trunc":
      return fromWide ? [packLowHalves(writer, parts)] : parts;
    case "sitofp":
    case "uitofp": {
      if (fromWide !== toWide) return toWide ? widenHalves(`double_of_${sign}`, parts[0]) : undefined;
      if (fromWide) return parts.map((part) => doubleOfWide(part, sign));
      const from = `v${sign === "s" ? "i" : "u"}${source.type.bits}`;
      return parts.map((part) => `__builtin_convertvector((${from})${part}, ${writer.typeOf(inst.type)})`);
    }
    case "fptosi":
    case "fptoui":
      if (toWide) return undefined;
      return [fromWide ? saturateDoubles(writer, source, sign) : saturateFloats(writer, parts[0], sign)];
    case "fconvert":
      return toWide ? widenHalves("double_of_f", parts[0]) : [`(vf32)${narrowHalves(writer, "f_of_double", parts)}`];
    default:
      return undefined;
  }
}

function extendToWords(writer: FunctionWriter, value: Value, signed: boolean): string {
  const words = writer.whole(value);
  const { bits } = value.type;
  if (bits === 1 ? signed : writer.loads.isExtended(value, signed)) return words;
  return signed ? `${words} << ${32 - bits} >> ${32 - bits}` : `${words} & ${2 ** bits - 1}`;
}

/** The greatest integer is not a float, so lanes above it are converted as something else and then set. */
function saturateFloats(writer: FunctionWriter, floats: string, sign: string): string {
  if (sign === "s") return `saturate_s(${floats})`;
  const isHigh = writer.keep("vi32", `${floats} >= 4294967296.0f`);
  const inRange = `(vf32)((vi32)${floats} & (${floats} > 0) & ~${isHigh})`;
  return `(vi32)__builtin_convertvector(${inRange}, vu32) | ${isHigh}`;
}

function saturateDoubles(writer: FunctionWriter, source: Value, sign: string): string {
  const limits = sign === "s" ? [-(2 ** 31), 2 ** 31 - 1] : [0, 2 ** 32 - 1];
  const [lowest, highest] = limits.map((limit) => writer.splat(source.type, scalarLiteral(source.type, limit))[0]);
  const clamped = writer.parts(source).map((part) => {
    const numbers = writer.keep("vf64", `(vf64)((vi64)${part} & (vi64)(${part} == ${part}))`);
    return writer.keep("vf64", `min_f64(${writer.keep("vf64", `max_f64(${numbers}, ${lowest})`)}, ${highest})`);
  });
  return narrowHalves(writer, `${sign}_of_double`, clamped);
}
