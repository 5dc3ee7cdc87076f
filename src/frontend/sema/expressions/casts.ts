// Explicit conversions: casts, vector literals and `as_type`.

import type { Span } from "../../../support/source.ts";
import { fold } from "../../evaluate/evaluate.ts";
import type { Expr } from "../../tree.ts";
import { sameType, spaceHolds } from "../../types/compare.ts";
import { sizeOf } from "../../types/layout.ts";
import { quote } from "../../types/print.ts";
import {
  type CType,
  isInteger,
  isScalarNumber,
  isVector,
  LONG,
  type NumberType,
  numberType,
  spaceOf,
  unqualified,
} from "../../types/type.ts";
import { errorExpr, hasFailed, type Sema } from "../sema.ts";
import { convertSuggestion } from "../suggest.ts";
import { checkCompoundLiteral } from "../variables.ts";
import { convert, isNullConstant, toValue } from "./conversions.ts";

export function checkCast(sema: Sema, target: CType, operand: Expr, span: Span): Expr {
  const value = toValue(sema, operand);
  const from = value.type;
  const type = unqualified(target);
  if (hasFailed(value) || type.kind === "error") return errorExpr(span);

  if (type.kind === "record" && type.record.keyword === "union" && !sameType(from, type)) {
    // GNU C: the union holds the value in its member of that type.
    if (!type.record.layout?.fields.some((field) => sameType(field.type, from))) {
      return sema.fail(span, `cannot cast ${quote(from)} to ${quote(type)}, which has no member of that type`);
    }
    const initializer = [{ offsetBytes: 0, type: from, value }];
    return toValue(sema, checkCompoundLiteral(sema, { type, initializer }, span));
  }
  if (from.kind === "pointer" && type.kind === "pointer" && !isNullConstant(value)) {
    const [source, destination] = [spaceOf(from.pointee), spaceOf(type.pointee)];
    if (!spaceHolds(source, destination) && !spaceHolds(destination, source)) {
      return sema.fail(span, `casting ${quote(from)} to type ${quote(type)} changes address space of pointer`);
    }
  } else if (!canCast(value, type)) {
    if (!isVector(from) || !isVector(type)) return sema.fail(span, `cannot cast ${quote(from)} to ${quote(type)}`);
    const sameLanes = from.kind === "number" && type.kind === "number" && from.lanes === type.lanes;
    return sema.fail(
      span,
      `invalid conversion between vector types ${quote(from)} and ${quote(type)}`,
      sameLanes ? convertSuggestion(value, type, span) : undefined,
    );
  }
  // A no-op cast is kept, because it prevents a product from being contracted into a sum.
  return fold({ kind: "convert", type, span, operand: value }, value);
}

function canCast(value: Expr, to: CType): boolean {
  const from = value.type;
  if (to.kind === "void" || (from.kind !== "atomic" && sameType(from, to))) return true;
  if (to.kind === "number") return isScalarNumber(from) || (from.kind === "pointer" && isInteger(to));
  if (to.kind === "pointer") return isInteger(from) || isNullConstant(value);
  return (to.kind === "sampler" && isInteger(from)) || (to.kind === "event" && isNullConstant(value));
}

/** `(float4)(a, b.xy, c)`. With one operand it is a cast. */
export function checkVectorLiteral(sema: Sema, type: NumberType, operands: readonly Expr[], span: Span): Expr {
  return operands.length === 1 ? checkCast(sema, type, operands[0], span) : joinVector(sema, type, operands, span);
}

export function joinVector(sema: Sema, type: NumberType, operands: readonly Expr[], span: Span): Expr {
  const parts = operands.map((operand) => checkVectorPart(sema, type, toValue(sema, operand)));
  if (parts.some(hasFailed)) return errorExpr(span);
  const count = countLanes(parts);
  if (count !== type.lanes) {
    const amount = count < type.lanes ? "few" : "many";
    return sema.fail(span, `too ${amount} elements in vector initialization (expected ${type.lanes}, have ${count})`);
  }
  return fold({ kind: "vector", type: unqualified(type), span, parts }, ...parts);
}

export function countLanes(parts: readonly Expr[]): number {
  return parts.reduce((count, { type }) => count + (type.kind === "number" ? type.lanes : 1), 0);
}

function checkVectorPart(sema: Sema, vector: NumberType, part: Expr): Expr {
  const { type } = part;
  if (isScalarNumber(type)) return convert(part, numberType(vector.scalar));
  if (hasFailed(part) || (type.kind === "number" && type.scalar === vector.scalar)) return part;
  return sema.fail(
    part.span,
    `cannot use ${quote(type)} as part of a ${quote(unqualified(vector))}`,
    type.kind === "number" ? convertSuggestion(part, numberType(vector.scalar, type.lanes)) : undefined,
  );
}

/** `as_float(x)` and its like (OpenCL C §6.4.4.2). */
export function checkReinterpret(sema: Sema, target: CType, operand: Expr, span: Span): Expr {
  const original = toValue(sema, operand);
  const type = unqualified(target);
  if (hasFailed(original) || type.kind === "error") return errorExpr(span);
  const value = original.type.kind === "pointer" ? convert(original, LONG) : original;
  const hasBits = (candidate: CType): boolean => candidate.kind === "number" && candidate.scalar !== "bool";
  if (!hasBits(value.type) || !hasBits(type)) {
    return sema.fail(span, `cannot reinterpret ${quote(original.type)} as ${quote(type)}`);
  }
  if (sizeOf(value.type) !== sizeOf(type)) {
    return sema.fail(span, `invalid reinterpretation: sizes of ${quote(type)} and ${quote(original.type)} must match`);
  }
  return fold({ kind: "reinterpret", type, span, operand: value }, value);
}
