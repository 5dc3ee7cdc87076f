// Checks the operators that write: `=`, the compound assignments, `++` and `--`.

import type { Span } from "../../../support/source.ts";
import { type ArithmeticOperator, type Expr, isPlace, joinSpans } from "../../tree.ts";
import { isComplete } from "../../types/layout.ts";
import { quote } from "../../types/print.ts";
import { INT, unqualified } from "../../types/type.ts";
import { errorExpr, hasFailed, type Sema } from "../sema.ts";
import { convertImplicitly } from "./conversions.ts";
import { constantExpr } from "./literals.ts";
import { checkBinary } from "./operators.ts";

export function checkAssignment(sema: Sema, place: Expr, source: Expr): Expr {
  const span = joinSpans(place.span, source.span);
  if (!checkWritable(sema, place)) return errorExpr(span);
  const value = convertImplicitly(sema, source, place.type, "assign");
  return hasFailed(value) ? value : { kind: "assign", type: unqualified(place.type), span, place, value };
}

export function checkCompoundAssignment(
  sema: Sema,
  operator: ArithmeticOperator,
  place: Expr,
  operand: Expr,
  operatorSpan: Span,
): Expr {
  return checkUpdate(sema, place, joinSpans(place.span, operand.span), false, (previous) =>
    checkBinary(sema, operator, previous, operand, operatorSpan),
  );
}

export function checkIncrement(sema: Sema, operator: "+" | "-", place: Expr, isPostfix: boolean, span: Span): Expr {
  return checkUpdate(sema, place, span, isPostfix, (previous) => {
    const { type } = previous;
    if (type.kind === "number" || type.kind === "pointer") {
      return checkBinary(sema, operator, previous, constantExpr(INT, 1n, span), span);
    }
    return sema.fail(span, `cannot ${operator === "+" ? "increment" : "decrement"} value of type ${quote(type)}`);
  });
}

function checkUpdate(
  sema: Sema,
  place: Expr,
  span: Span,
  givesPrevious: boolean,
  compute: (previous: Expr) => Expr,
): Expr {
  if (!checkWritable(sema, place)) return errorExpr(span);
  const type = unqualified(place.type);
  const previous: Expr = { kind: "bound", type, span: place.span };
  const value = convertImplicitly(sema, compute(previous), type, "assign");
  return hasFailed(value) ? value : { kind: "update", type, span, place, previous, value, givesPrevious };
}

function checkWritable(sema: Sema, place: Expr): boolean {
  if (hasFailed(place) && place.kind !== "function") return false;
  const problem = whyNotWritable(place);
  if (problem) sema.error(place.span, problem);
  return !problem;
}

function whyNotWritable(place: Expr): string | undefined {
  const { type } = place;
  if (!isPlace(place)) return "expression is not assignable";
  if (type.kind === "array") return `array type ${quote(type)} is not assignable`;
  if (!isComplete(type)) return `incomplete type ${quote(type)} is not assignable`;
  if (type.kind === "image") return `a variable of type ${quote(type)} cannot be modified`;
  if (type.isConst || type.space === "constant") {
    if (place.kind !== "variable") return `cannot assign to a read-only location of type ${quote(type)}`;
    return `cannot assign to variable '${place.symbol.name}' with read-only type ${quote(type)}`;
  }
  if (place.kind === "swizzle" && new Set(place.lanes).size < place.lanes.length) {
    return "vector is not assignable (contains duplicate components)";
  }
  return undefined;
}
