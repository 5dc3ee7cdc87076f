// Parses `_Generic` and Clang's `__builtin_*` forms, some of which take types as arguments.

import { builtinLibrary } from "../../builtins/library.ts";
import { isPublicName } from "../../builtins/overload.ts";
import type { Span } from "../../support/source.ts";
import { fold } from "../evaluate/evaluate.ts";
import { checkAddressOf, checkMember, checkSubscript } from "../sema/expressions/access.ts";
import { checkReinterpret } from "../sema/expressions/casts.ts";
import { convert, toValue } from "../sema/expressions/conversions.ts";
import { checkIntrinsic, isKnownIntrinsic } from "../sema/expressions/intrinsics.ts";
import { constantExpr } from "../sema/expressions/literals.ts";
import { errorExpr, hasFailed, type Sema } from "../sema/sema.ts";
import type { Expr } from "../tree.ts";
import { sameType } from "../types/compare.ts";
import { quote } from "../types/print.ts";
import { type CType, INT, numberType, pointerTo, qualify, SIZE_T } from "../types/type.ts";
import { parseTypeName } from "./declarators.ts";
import { parseArguments, parseAssignment, parseExpression } from "./expressions.ts";
import type { Parser } from "./parser.ts";

/** Parses the arguments, and returns a function that builds the result from the whole call's span. */
type SpecialForm = (p: Parser) => (span: Span) => Expr;

const SPECIAL_FORMS: ReadonlyMap<string, SpecialForm> = new Map([
  ["_Generic", parseGeneric],
  ["__builtin_astype", (p: Parser) => parseValueAndType(p, checkReinterpret)],
  ["__builtin_bit_cast", parseBitCast],
  ["__builtin_convertvector", (p: Parser) => parseValueAndType(p, convertVector)],
  ["__builtin_offsetof", parseOffsetof],
  ["__builtin_types_compatible_p", parseTypesCompatible],
]);

/** For `__has_builtin`. */
export function isClangBuiltin(name: string): boolean {
  if (!name.startsWith("__") || !isPublicName(name)) return false;
  return (
    SPECIAL_FORMS.has(name) || isKnownIntrinsic(name, builtinLibrary) || builtinLibrary.builtin(name) !== undefined
  );
}

export function parseIntrinsic(p: Parser): Expr | undefined {
  const { text, span } = p.token;
  const special = SPECIAL_FORMS.get(text);
  if (!special && !text.startsWith("__builtin_")) return undefined;
  p.next();
  if (!special) return checkIntrinsic(p.sema, text, parseArguments(p), p.spanFrom(span));
  p.expect("(", `after '${text}'`);
  const finish = special(p);
  p.expect(")");
  return finish(p.spanFrom(span));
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

// bit-cast = type-name "," assignment
function parseBitCast(p: Parser): (span: Span) => Expr {
  const type = parseTypeName(p);
  p.expect(",");
  const value = parseAssignment(p);
  return (span) => checkReinterpret(p.sema, type, value, span);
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
