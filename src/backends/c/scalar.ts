// Spells scalar arithmetic, comparisons and conversions, leaving no case to C's undefined behaviour.
// Signed overflow is the exception: the compiler is told that it wraps.

import type { Value } from "../../ir/core/module.ts";
import type { Op } from "../../ir/core/ops.ts";
import type { Type } from "../../ir/core/types.ts";
import { InternalError } from "../../support/assert.ts";
import { isSafeDivisor } from "../patterns.ts";
import { scalarLiteral, scalarType, unsigned } from "./c-types.ts";

/** The operations that are one operator, on scalars and vectors alike. */
export const OPERATORS: Partial<Record<Op, string>> = {
  add: "+",
  sub: "-",
  mul: "*",
  and: "&",
  or: "|",
  xor: "^",
  fadd: "+",
  fsub: "-",
  fmul: "*",
  fdiv: "/",
  eq: "==",
  ne: "!=",
  slt: "<",
  sle: "<=",
  feq: "==",
  fne: "!=",
  flt: "<",
  fle: "<=",
};

const LIBRARY_NAMES = {
  fma: "fma",
  fabs: "fabs",
  sqrt: "sqrt",
  floor: "floor",
  ceil: "ceil",
  ftrunc: "trunc",
  rint: "rint",
};

/** `inst` on `operands`, which are scalars even if it is a vector operation. */
export function spellScalar(inst: Value, operands: readonly string[]): string {
  const [a, b] = operands;
  const from = inst.args[0].type;
  const [type, result] = [scalarType(from), scalarType(inst.type)];
  const [ua, ub] = operands.map((operand) => `(${unsigned(type)})${operand}`);
  const operator = OPERATORS[inst.op];
  if (operator) return `${a} ${operator} ${b}`;
  switch (inst.op) {
    case "smulhi":
      return `(${from.bits === 32 ? "i64" : "__int128"})${a} * ${b} >> ${from.bits}`;
    case "umulhi":
      return `(${from.bits === 32 ? "u64" : "unsigned __int128"})${ua} * ${ub} >> ${from.bits}`;
    case "sdiv":
    case "srem": {
      const countsAsOne = `(${b} == 0) | ((${b} == -1) & (${a} == ${lowestOf(from)}))`;
      return `${a} ${inst.op === "sdiv" ? "/" : "%"} ${isSafeDivisor(inst.args[1]) ? b : `(${countsAsOne} ? 1 : ${b})`}`;
    }
    case "udiv":
    case "urem":
      return `${ua} ${inst.op === "udiv" ? "/" : "%"} (${ub} + (${b} == 0))`;
    case "shl":
    case "lshr":
    case "ashr":
    case "rotl":
      return spellShift(inst.op, type, a, b, from.bits);
    case "smin":
    case "smax":
    case "umin":
    case "umax":
      return spellExtreme(inst.op, type, a, b);
    case "clz":
    case "ctz":
      return `${a} ? __builtin_${inst.op}${from.bits === 64 ? "ll" : ""}(${a}) : ${from.bits}`;
    case "popcount":
      return `__builtin_popcountll(${ua})`;
    case "fneg":
      return `-${a}`;
    case "fma":
    case "fabs":
    case "sqrt":
    case "floor":
    case "ceil":
    case "ftrunc":
    case "rint":
      return `__builtin_${LIBRARY_NAMES[inst.op]}${from.bits === 32 ? "f" : ""}(${operands.join(", ")})`;
    case "ult":
      return `${ua} < ${ub}`;
    case "ule":
      return `${ua} <= ${ub}`;
    case "sext":
      return from.bits === 1 ? `-${a}` : `(${type})${a}`;
    case "zext":
    case "uitofp":
      return `(${result})${ua}`;
    case "trunc":
    case "sitofp":
    case "fconvert":
      return `(${result})${a}`;
    case "fptosi": {
      const [limit, lowest] = [scalarLiteral(from, 2 ** (inst.type.bits - 1)), lowestOf(inst.type)];
      return `${a} >= ${limit} ? ~${lowest} : ${a} >= -${limit} ? (${result})${a} : ${a} == ${a} ? ${lowest} : 0`;
    }
    case "fptoui":
      return `${a} >= ${scalarLiteral(from, 2 ** inst.type.bits)} ? -1 : ${a} > 0 ? (${result})(${unsigned(result)})${a} : 0`;
    case "bitcast":
      return `((union { ${type} from; ${result} to; }){${a}}).to`;
    default:
      throw new InternalError(`${inst.op} is not in machine form`);
  }
}

export function lowestOf(type: Type): string {
  return scalarLiteral(type, -(1n << BigInt(type.bits - 1)));
}

/** Of a scalar or a vector, by a scalar or a vector. */
export function spellShift(
  op: "shl" | "lshr" | "ashr" | "rotl",
  type: string,
  a: string,
  count: string,
  bits: number,
): string {
  const logical = (direction: string, by: string): string =>
    `(${type})((${unsigned(type)})${a} ${direction} (${by} & ${bits - 1}))`;
  if (op === "ashr") return `${a} >> (${count} & ${bits - 1})`;
  if (op === "rotl") return `${logical("<<", count)} | ${logical(">>", `-${count}`)}`;
  return logical(op === "shl" ? "<<" : ">>", count);
}

/** The comparison under which `a` wins. */
export function spellWins(op: "smin" | "smax" | "umin" | "umax", type: string, a: string, b: string): string {
  const cast = op[0] === "u" ? `(${unsigned(type)})` : "";
  return `${cast}${a} ${op.endsWith("min") ? "<" : ">"} ${cast}${b}`;
}

export function spellExtreme(op: "smin" | "smax" | "umin" | "umax", type: string, a: string, b: string): string {
  return `${spellWins(op, type, a, b)} ? ${a} : ${b}`;
}
