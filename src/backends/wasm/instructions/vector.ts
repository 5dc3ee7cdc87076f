// Selects instructions for arithmetic, comparisons and conversions on vectors. An operation that
// WebAssembly SIMD lacks is expanded to a short sequence if there is one, and is scalarised otherwise.

import type { Value } from "../../../ir/core/module.ts";
import { OPS } from "../../../ir/core/ops.ts";
import { defined } from "../../../support/assert.ts";
import { complemented, isSafeDivisor, matchExtendedProduct } from "../../patterns.ts";
import { type Expr, i32, op, opWith, shuffle32 } from "../expression.ts";
import { LANES, type Selection, shapeOf } from "../selection.ts";
import { assemble, blend, packLowHalves } from "./lanes.ts";
import { INSTRUCTIONS, selectScalar } from "./scalar.ts";

export function selectVector(selection: Selection, inst: Value): readonly Expr[] {
  const { form } = OPS[inst.op];
  if (form === "compare") return compare(selection, inst);
  const parts = form === "convert" ? convert(selection, inst) : arithmetic(selection, inst);
  return parts ?? scalarise(selection, inst);
}

function scalarise(selection: Selection, inst: Value): Expr[] {
  const lanes = Array.from({ length: LANES }, (_, lane) => {
    const operands = inst.args.map((arg) => selection.code.keep(selection.lane(arg, lane)));
    return selection.code.keep(selectScalar(selection, inst, operands));
  });
  return assemble(inst.type, lanes);
}

/** Applies `apply` to the first part of every operand, and then to the second. */
function eachPart(selection: Selection, args: readonly Value[], apply: (...parts: Expr[]) => Expr): Expr[] {
  const operands = args.map((arg) => selection.parts(arg));
  return operands[0].map((_, index) => apply(...operands.map((parts) => parts[index])));
}

function arithmetic(selection: Selection, inst: Value): readonly Expr[] | undefined {
  const shape = shapeOf(inst.type);
  const isWide = inst.type.bits === 64;
  const direct = (name: string, args = inst.args): Expr[] =>
    eachPart(selection, args, (...parts) => op(name, ...parts));
  switch (inst.op) {
    case "bitcast":
      return selection.parts(inst.args[0]);
    case "and": {
      const [a, b] = inst.args;
      const [notA, notB] = inst.args.map(complemented);
      if (notB) return direct("v128.andnot", [a, notB]);
      return notA ? direct("v128.andnot", [b, notA]) : direct("v128.and");
    }
    case "or":
    case "xor":
      return direct(`v128.${inst.op}`);
    case "mul":
      return multiplyExtended(selection, inst) ?? direct(`${shape}.mul`);
    case "shl":
    case "lshr":
    case "ashr":
    case "rotl":
      return shift(selection, inst);
    case "smin":
    case "smax":
    case "umin":
    case "umax":
      if (!isWide) return direct(`i32x4.${inst.op.slice(1)}_${inst.op[0]}`);
      return eachPart(selection, inst.args, (a, b) => {
        const isLess = compareWide(selection, inst.op[0] === "s" ? "lt_s" : "lt_u", a, b);
        return inst.op.endsWith("min") ? blend(selection, isLess, a, b) : blend(selection, isLess, b, a);
      });
    case "smulhi":
    case "umulhi":
      if (isWide) return undefined;
      return eachPart(selection, inst.args, (a, b) => {
        const [low, high] = ["low", "high"].map((half) => op(`i64x2.extmul_${half}_i32x4_${inst.op[0]}`, a, b));
        return shuffle32(low, high, [1, 3, 5, 7]);
      });
    case "sdiv":
    case "udiv":
    case "srem":
    case "urem":
      return isWide ? undefined : [divide(selection, inst)];
    case "popcount":
      if (isWide) return undefined;
      return direct("i8x16.popcnt").map((counts) =>
        op("i32x4.extadd_pairwise_i16x8_u", op("i16x8.extadd_pairwise_i8x16_u", counts)),
      );
    case "clz":
    case "ctz":
      return undefined;
    default:
      return direct(`${shape}.${defined(INSTRUCTIONS[inst.op], `an instruction for ${inst.op}`)}`);
  }
}

/** Also handles scalars, in lane 0, since WebAssembly has a fused multiply-add only for vectors. */
export function selectFma(selection: Selection, inst: Value): readonly Expr[] {
  const shape = shapeOf(inst.type);
  const factors = inst.args.slice(0, 2);
  const negations = factors.filter((factor) => factor.op === "fneg").length;
  const args = [...factors.map((factor) => (factor.op === "fneg" ? factor.args[0] : factor)), inst.args[2]];
  const name = `${shape}.relaxed_${negations === 1 ? "nmadd" : "madd"}`;
  if (inst.type.lanes > 1) return eachPart(selection, args, (...parts) => op(name, ...parts));
  const operands = args.map((arg) => selection.inLaneZero.get(arg) ?? op(`${shape}.splat`, selection.whole(arg)));
  const result = selection.code.keep(op(name, ...operands));
  selection.inLaneZero.set(inst, result);
  return [opWith(`${shape}.extract_lane`, [0], result)];
}

/** A product of extended 32-bit lanes is one `extmul`. A general 64-bit product costs three multiplications. */
function multiplyExtended(selection: Selection, inst: Value): Expr[] | undefined {
  const product = matchExtendedProduct(inst);
  if (!product) return undefined;
  const factors = product.factors.map((factor) => selection.whole(factor));
  return ["low", "high"].map((half) => op(`i64x2.extmul_${half}_i32x4_${product.signed ? "s" : "u"}`, ...factors));
}

/** WebAssembly shifts every lane by the same count. */
function shift(selection: Selection, inst: Value): Expr[] | undefined {
  const count = uniformCount(selection, inst.args[1]);
  if (!count) return undefined;
  const shape = shapeOf(inst.type);
  return selection.parts(inst.args[0]).map((part) => {
    if (inst.op !== "rotl") return op(`${shape}.${INSTRUCTIONS[inst.op]}`, part, count);
    return op("v128.or", op(`${shape}.shl`, part, count), op(`${shape}.shr_u`, part, op("i32.sub", i32(0), count)));
  });
}

function uniformCount(selection: Selection, count: Value): Expr | undefined {
  if (count.op !== "const" && count.op !== "splat") return undefined;
  const scalar = selection.lane(count, 0);
  return selection.code.keep(count.type.bits === 64 ? op("i32.wrap_i64", scalar) : scalar);
}

/** Divides 32-bit lanes as doubles. The rounded quotient always truncates to the exact integer quotient. */
function divide(selection: Selection, inst: Value): Expr {
  const { code } = selection;
  const sign = inst.op[0];
  const dividend = selection.whole(inst.args[0]);
  let divisor = selection.whole(inst.args[1]);
  if (!isSafeDivisor(inst.args[1])) {
    const equals = (vector: Expr, lane: number): Expr => op("i32x4.eq", vector, selection.vectorConstant("i32", lane));
    const overflows = op("v128.and", equals(dividend, -(2 ** 31)), equals(divisor, -1));
    const countsAsOne = sign === "s" ? op("v128.or", equals(divisor, 0), overflows) : equals(divisor, 0);
    divisor = code.keep(blend(selection, countsAsOne, selection.vectorConstant("i32", 1), divisor));
  }
  const [numerators, denominators] = [dividend, divisor].map((words) =>
    widen(`f64x2.convert_low_i32x4_${sign}`, words),
  );
  const quotients = numerators.map((part, index) => op("f64x2.div", part, denominators[index]));
  const quotient = narrow(`i32x4.trunc_sat_f64x2_${sign}_zero`, quotients);
  return inst.op.endsWith("div") ? quotient : op("i32x4.sub", dividend, op("i32x4.mul", quotient, divisor));
}

function compare(selection: Selection, inst: Value): Expr[] {
  const { type } = inst.args[0];
  const relation = defined(INSTRUCTIONS[inst.op]);
  const masks = eachPart(selection, inst.args, (a, b) =>
    type.element === "i64" ? compareWide(selection, relation, a, b) : op(`${shapeOf(type)}.${relation}`, a, b),
  );
  if (type.bits < 64) return masks;
  const wide = masks.map((mask) => selection.code.keep(mask));
  selection.wideMasks.set(inst, wide);
  return [packLowHalves(wide)];
}

/** WebAssembly compares 64-bit lanes only as signed. Flipping both sign bits gives the unsigned order. */
function compareWide(selection: Selection, relation: string, a: Expr, b: Expr): Expr {
  if (!relation.endsWith("_u")) return op(`i64x2.${relation}`, a, b);
  const top = selection.vectorConstant("i64", 1n << 63n);
  return op(`i64x2.${relation.replace("_u", "_s")}`, op("v128.xor", a, top), op("v128.xor", b, top));
}

function convert(selection: Selection, inst: Value): readonly Expr[] | undefined {
  const [source] = inst.args;
  const parts = selection.parts(source);
  const [fromWide, toWide] = [source.type.bits === 64, inst.type.bits === 64];
  const sign = inst.op === "sext" || inst.op === "sitofp" || inst.op === "fptosi" ? "s" : "u";
  switch (inst.op) {
    case "sext":
    case "zext": {
      const words = selection.code.keep(extendToWords(selection, source, sign === "s"));
      return toWide ? ["low", "high"].map((half) => op(`i64x2.extend_${half}_i32x4_${sign}`, words)) : [words];
    }
    case "trunc":
      return fromWide ? [packLowHalves(parts)] : parts;
    case "sitofp":
    case "uitofp":
      if (fromWide) return undefined;
      return toWide
        ? widen(`f64x2.convert_low_i32x4_${sign}`, parts[0])
        : [op(`f32x4.convert_i32x4_${sign}`, parts[0])];
    case "fptosi":
    case "fptoui":
      if (toWide) return undefined;
      if (fromWide) return [narrow(`i32x4.trunc_sat_f64x2_${sign}_zero`, parts)];
      return [op(`i32x4.trunc_sat_f32x4_${sign}`, parts[0])];
    case "fconvert":
      return toWide ? widen("f64x2.promote_low_f32x4", parts[0]) : [narrow("f32x4.demote_f64x2_zero", parts)];
    default:
      return undefined;
  }
}

function extendToWords(selection: Selection, value: Value, signed: boolean): Expr {
  const words = selection.whole(value);
  const { bits } = value.type;
  if (bits === 1) return signed ? words : op("i32x4.shr_u", words, i32(31));
  if (selection.loads.isExtended(value, signed)) return words;
  if (!signed) return op("v128.and", words, selection.vectorConstant("i32", 2 ** bits - 1));
  return op("i32x4.shr_s", op("i32x4.shl", words, i32(32 - bits)), i32(32 - bits));
}

/** Converts four lanes with an instruction that widens the lower two. */
function widen(name: string, vector: Expr): Expr[] {
  return [op(name, vector), op(name, shuffle32(vector, vector, [2, 3, 2, 3]))];
}

/** Converts four lanes with an instruction that narrows two into the lower half. */
function narrow(name: string, [low, high]: readonly Expr[]): Expr {
  return shuffle32(op(name, low), op(name, high), [0, 1, 4, 5]);
}
