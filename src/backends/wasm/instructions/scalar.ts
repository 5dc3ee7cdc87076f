// Selects instructions for scalar arithmetic, comparisons and conversions. It also handles each lane
// of the vector operations that WebAssembly lacks.

import type { Value } from "../../../ir/core/module.ts";
import type { Op } from "../../../ir/core/ops.ts";
import { InternalError } from "../../../support/assert.ts";
import { isSafeDivisor } from "../../patterns.ts";
import { type Expr, i32, op, scalarConstant, select } from "../expression.ts";
import type { FunctionCode } from "../function-code.ts";
import { laneTypeOf, type Selection } from "../selection.ts";

/** The operations that are one instruction, named without the prefix for the operands' type. */
export const INSTRUCTIONS: Partial<Record<Op, string>> = {
  add: "add",
  sub: "sub",
  mul: "mul",
  and: "and",
  or: "or",
  xor: "xor",
  shl: "shl",
  lshr: "shr_u",
  ashr: "shr_s",
  rotl: "rotl",
  clz: "clz",
  ctz: "ctz",
  popcount: "popcnt",
  fadd: "add",
  fsub: "sub",
  fmul: "mul",
  fdiv: "div",
  fneg: "neg",
  fabs: "abs",
  sqrt: "sqrt",
  floor: "floor",
  ceil: "ceil",
  ftrunc: "trunc",
  rint: "nearest",
  eq: "eq",
  ne: "ne",
  slt: "lt_s",
  sle: "le_s",
  ult: "lt_u",
  ule: "le_u",
  feq: "eq",
  fne: "ne",
  flt: "lt",
  fle: "le",
};

const DIVISIONS = { sdiv: "div_s", udiv: "div_u", srem: "rem_s", urem: "rem_u" };

/** For each min or max, the comparison that is true when the first operand is the result. */
export const MIN_MAX_COMPARISONS = { smin: "lt_s", smax: "gt_s", umin: "lt_u", umax: "gt_u" };

/** Applies `inst` to scalar `operands`, which may be one lane of a vector. Each may be emitted more than once. */
export function selectScalar(selection: Selection, inst: Value, operands: readonly Expr[]): Expr {
  const { code } = selection;
  const [a, b] = operands;
  const from = laneTypeOf(inst.args[0].type);
  const to = laneTypeOf(inst.type);
  const instruction = INSTRUCTIONS[inst.op];
  if (instruction) return op(`${from}.${instruction}`, ...operands);
  switch (inst.op) {
    case "smulhi":
    case "umulhi":
      return (from === "i32" ? multiplyHigh32 : multiplyHigh64)(code, inst.op === "smulhi", a, b);
    case "sdiv":
    case "udiv":
    case "srem":
    case "urem":
      return op(`${from}.${DIVISIONS[inst.op]}`, a, isSafeDivisor(inst.args[1]) ? b : guardDivisor(inst.op, a, b));
    case "smin":
    case "smax":
    case "umin":
    case "umax":
      return select(op(`${from}.${MIN_MAX_COMPARISONS[inst.op]}`, a, b), a, b);
    case "sext":
    case "zext": {
      const word = extendToWord(selection, inst.args[0], a, inst.op === "sext");
      return to === "i64" ? op(`i64.extend_i32_${inst.op === "sext" ? "s" : "u"}`, word) : word;
    }
    case "trunc":
      return from === "i64" ? op("i32.wrap_i64", a) : a;
    case "sitofp":
    case "uitofp":
      return op(`${to}.convert_${from}_${inst.op[0]}`, a);
    case "fptosi":
    case "fptoui":
      return op(`${to}.trunc_sat_${from}_${inst.op === "fptosi" ? "s" : "u"}`, a);
    case "fconvert":
      return op(to === "f32" ? "f32.demote_f64" : "f64.promote_f32", a);
    case "bitcast":
      return from === to ? a : op(`${to}.reinterpret_${from}`, a);
    default:
      throw new InternalError(`${inst.op} is not in machine form`);
  }
}

function extendToWord(selection: Selection, value: Value, word: Expr, signed: boolean): Expr {
  const { bits } = value.type;
  if (bits === 1) return signed ? op("i32.sub", i32(0), word) : word;
  if (selection.loads.isExtended(value, signed)) return word;
  return signed ? op(`i32.extend${bits}_s`, word) : op("i32.and", word, i32(2 ** bits - 1));
}

// WebAssembly traps on a divisor of 0, and when a signed quotient overflows.
function guardDivisor(division: keyof typeof DIVISIONS, dividend: Expr, divisor: Expr): Expr {
  const { type } = divisor;
  let traps = op(`${type}.eqz`, divisor);
  if (division === "sdiv") {
    const isLowest = op(`${type}.eq`, dividend, scalarConstant(type, type === "i32" ? -(2n ** 31n) : -(2n ** 63n)));
    traps = op("i32.or", traps, op("i32.and", isLowest, op(`${type}.eq`, divisor, scalarConstant(type, -1))));
  }
  return select(traps, scalarConstant(type, 1), divisor);
}

function multiplyHigh32(_code: FunctionCode, signed: boolean, a: Expr, b: Expr): Expr {
  const extend = signed ? "i64.extend_i32_s" : "i64.extend_i32_u";
  const product = op("i64.mul", op(extend, a), op(extend, b));
  return op("i32.wrap_i64", op("i64.shr_u", product, scalarConstant("i64", 32)));
}

// Long multiplication in 32-bit digits. Only the upper digits carry a sign.
function multiplyHigh64(code: FunctionCode, signed: boolean, a: Expr, b: Expr): Expr {
  const digitBits = scalarConstant("i64", 32);
  const low = (x: Expr): Expr => op("i64.and", x, scalarConstant("i64", 0xffffffff));
  const high = (x: Expr): Expr => op(signed ? "i64.shr_s" : "i64.shr_u", x, digitBits);
  const carry = op("i64.shr_u", op("i64.mul", low(a), low(b)), digitBits);
  const first = code.keep(op("i64.add", op("i64.mul", high(a), low(b)), carry));
  const second = op("i64.add", op("i64.mul", low(a), high(b)), low(first));
  return op("i64.add", op("i64.mul", high(a), high(b)), op("i64.add", high(first), high(second)));
}
