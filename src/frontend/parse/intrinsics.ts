// Parses `_Generic` and the `__builtin_*` forms of Clang that kernels use. They are not functions:
// some take types, and others must give a constant.

import type { Span } from "../../support/source.ts";
import { evaluate, fold } from "../evaluate/evaluate.ts";
import { checkAddressOf, checkMember, checkSubscript } from "../sema/expressions/access.ts";
import { checkCall, wrongCount } from "../sema/expressions/calls.ts";
import { checkReinterpret } from "../sema/expressions/casts.ts";
import { convert, convertImplicitly, requireInteger, toValue } from "../sema/expressions/conversions.ts";
import { constantExpr } from "../sema/expressions/literals.ts";
import { checkComma } from "../sema/expressions/operators.ts";
import { errorExpr, hasFailed, type Sema } from "../sema/sema.ts";
import type { Expr } from "../tree.ts";
import { sameType } from "../types/compare.ts";
import { quote } from "../types/spell.ts";
import {
  type CType,
  ERROR_TYPE,
  INT,
  LONG,
  type NumberType,
  numberType,
  pointerTo,
  qualify,
  SIZE_T,
  VECTOR_WIDTHS,
  VOID_TYPE,
} from "../types/type.ts";
import { parseTypeName } from "./declarators.ts";
import { parseArguments, parseAssignment, parseExpression } from "./expressions.ts";
import type { Parser } from "./parser.ts";

/** Parses what is between the parentheses, and gives what makes the result once its span is known. */
type SpecialForm = (p: Parser) => (span: Span) => Expr;

const SPECIAL_FORMS: ReadonlyMap<string, SpecialForm> = new Map([
  ["_Generic", parseGeneric],
  ["__builtin_astype", (p: Parser) => parseValueAndType(p, checkReinterpret)],
  ["__builtin_convertvector", (p: Parser) => parseValueAndType(p, convertVector)],
  ["__builtin_offsetof", parseOffsetof],
  ["__builtin_types_compatible_p", parseTypesCompatible],
]);

const FLOAT_CONSTANT = /^(inf|huge_val|nan)(f|f16)?$/;
const BIT_COUNT = /^(clz|ctz|popcount)(s|l|ll)?$/;

export function parseIntrinsic(p: Parser): Expr | undefined {
  const { text, span } = p.token;
  const special = SPECIAL_FORMS.get(text);
  if (!special && !text.startsWith("__builtin_")) return undefined;
  p.next();
  if (!special) return checkIntrinsic(p.sema, text.slice("__builtin_".length), parseArguments(p), p.spanFrom(span));
  p.expect("(", `after '${text}'`);
  const finish = special(p);
  p.expect(")");
  return finish(p.spanFrom(span));
}

function checkIntrinsic(sema: Sema, name: string, args: readonly Expr[], span: Span): Expr {
  const taking = (count: number, make: () => Expr): Expr =>
    args.length === count ? make() : wrongCount(sema, count, args.length, span);
  switch (name) {
    case "trap":
    case "unreachable":
      return taking(0, () => ({ kind: "trap", type: VOID_TYPE, span }));
    case "expect":
      return taking(2, () => {
        const value = convertImplicitly(sema, args[0], LONG, "pass");
        return args[1].kind === "constant" ? value : checkComma(sema, [args[1], value]);
      });
    case "assume":
    case "prefetch":
      return convert(constantExpr(INT, 0n, span), VOID_TYPE);
    case "assume_aligned":
      return args.length > 1 ? toValue(sema, args[0]) : wrongCount(sema, 2, args.length, span);
    case "constant_p":
      return taking(1, () => constantExpr(INT, evaluate(toValue(sema, args[0])) ? 1n : 0n, span));
    case "choose_expr":
      return taking(3, () => (requireInteger(sema, args[0], "condition") ? args[1] : args[2]));
    case "shufflevector":
      return args.length > 2 ? shuffleVector(sema, args, span) : wrongCount(sema, 3, args.length, span);
    default:
      return checkLibraryIntrinsic(sema, name, args, span);
  }
}

/** Those that C's library has too: `__builtin_inff`, `__builtin_clzl`, `__builtin_fabsf`. */
function checkLibraryIntrinsic(sema: Sema, name: string, args: readonly Expr[], span: Span): Expr {
  const call = (builtin: string, type: NumberType | undefined): Expr => {
    const converted = args.map((arg) => (type ? convertImplicitly(sema, arg, type, "pass") : arg));
    return checkCall(sema, { kind: "function", type: ERROR_TYPE, span, name: builtin, overloads: [] }, converted, span);
  };
  const float = FLOAT_CONSTANT.exec(name);
  if (float) {
    const type = numberType(float[2] === "f" ? "float" : float[2] ? "half" : "double");
    return constantExpr(type, float[1] === "nan" ? Number.NaN : Infinity, span);
  }
  const bitCount = BIT_COUNT.exec(name);
  if (bitCount) {
    const count = call(bitCount[1], numberType(bitCount[2] === "s" ? "ushort" : bitCount[2] ? "ulong" : "uint"));
    return convertImplicitly(sema, count, INT, "return");
  }
  if (sema.builtin(name)) return call(name, undefined);
  if (name.endsWith("f") && sema.builtin(name.slice(0, -1))) return call(name.slice(0, -1), numberType("float"));
  return sema.fail(span, `use of unknown builtin '__builtin_${name}'`);
}

function shuffleVector(sema: Sema, args: readonly Expr[], span: Span): Expr {
  const parts = [toValue(sema, args[0]), toValue(sema, args[1])];
  const { type } = parts[0];
  if (parts.some(hasFailed)) return errorExpr(span);
  if (type.kind !== "number" || type.lanes === 1 || !sameType(type, parts[1].type)) {
    return sema.fail(span, "the first two arguments to '__builtin_shufflevector' must be vectors of one type");
  }
  const lanes = args.slice(2).map((arg) => Number(requireInteger(sema, arg, "shuffle index") ?? 0));
  if (lanes.some((lane) => lane < -1 || lane >= 2 * type.lanes))
    return sema.fail(span, "shuffle index is out of range");
  if (!VECTOR_WIDTHS.includes(lanes.length)) return sema.fail(span, "a vector must have 2, 3, 4, 8 or 16 elements");
  return {
    kind: "swizzle",
    type: numberType(type.scalar, lanes.length),
    span,
    base: { kind: "vector", type: numberType(type.scalar, 2 * type.lanes), span, parts },
    // -1 asks for any lane.
    lanes: lanes.map((lane) => Math.max(lane, 0)),
  };
}

function convertVector(sema: Sema, type: CType, operand: Expr, span: Span): Expr {
  const value = toValue(sema, operand);
  if (hasFailed(value) || type.kind === "error") return errorExpr(span);
  if (value.type.kind === "number" && type.kind === "number" && value.type.lanes === type.lanes) {
    return convert(value, numberType(type.scalar, type.lanes));
  }
  return sema.fail(span, `cannot convert ${quote(value.type)} to ${quote(type)}: they must be vectors of one length`);
}

// value-and-type = assignment "," type-name
function parseValueAndType(p: Parser, check: typeof convertVector): (span: Span) => Expr {
  const value = parseAssignment(p);
  p.expect(",");
  const type = parseTypeName(p);
  return (span) => check(p.sema, type, value, span);
}

// types-compatible = type-name "," type-name
function parseTypesCompatible(p: Parser): (span: Span) => Expr {
  const first = parseTypeName(p);
  p.expect(",");
  const second = parseTypeName(p);
  return (span) => constantExpr(INT, sameType(first, second) ? 1n : 0n, span);
}

// offsetof = type-name "," name ("." name | "[" expression "]")*
function parseOffsetof(p: Parser): (span: Span) => Expr {
  const start = p.token.span;
  const type = qualify(parseTypeName(p), { space: "private" });
  p.expect(",");
  const atNull: Expr = { kind: "dereference", type, span: start, pointer: constantExpr(pointerTo(type), 0n, start) };
  let place = checkMember(p.sema, atNull, p.expectName(), false);
  while (p.at(".") || p.at("[")) {
    if (p.next().text === ".") place = checkMember(p.sema, place, p.expectName(), false);
    else place = checkSubscript(p.sema, place, parseExpression(p), p.expect("]").span);
  }
  return (span) => {
    const operand = checkAddressOf(p.sema, place, span);
    return hasFailed(operand) ? operand : fold({ kind: "convert", type: SIZE_T, span, operand });
  };
}

// generic = assignment ("," (type-name | "default") ":" assignment)+
function parseGeneric(p: Parser): (span: Span) => Expr {
  const { type } = toValue(p.sema, parseAssignment(p));
  let chosen: Expr | undefined;
  let fallback: Expr | undefined;
  while (p.accept(",")) {
    const candidate = p.accept("default") ? undefined : parseTypeName(p);
    p.expect(":");
    const result = parseAssignment(p);
    if (!candidate) fallback = result;
    else if (sameType(candidate, type)) chosen ??= result;
  }
  return (span) => {
    if (type.kind === "error") return errorExpr(span);
    return chosen ?? fallback ?? p.sema.fail(span, `no generic association matches the type ${quote(type)}`);
  };
}
