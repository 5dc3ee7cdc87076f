// Checks `a ? b : c`, which with a vector condition is `select(c, b, a)` (OpenCL C §6.5.9).

import type { Span } from "../../../support/source.ts";
import { fold } from "../../evaluate/evaluate.ts";
import { type Expr, joinSpans } from "../../tree.ts";
import { sameType } from "../../types/compare.ts";
import { quote } from "../../types/print.ts";
import {
  type CType,
  commonScalar,
  isInteger,
  isVectorElement,
  type NumberType,
  numberType,
  SCALARS,
  truthType,
  VOID_TYPE,
} from "../../types/type.ts";
import { errorExpr, hasFailed, type Sema } from "../sema.ts";
import { convert, isNullConstant, toCondition, toValue } from "./conversions.ts";
import { commonNumberType, commonPointerType, convertOperand } from "./operators.ts";

/** With no `middle` it is GNU's `a ?: c`, which evaluates `a` once. */
export function checkConditional(sema: Sema, first: Expr, middle: Expr | undefined, last: Expr, at: Span): Expr {
  const tested = toValue(sema, first);
  const span = joinSpans(first.span, last.span);
  if (!middle) {
    const name: Expr = { kind: "bound", type: tested.type, span: tested.span };
    const body = checkConditional(sema, name, name, last, at);
    return { kind: "bind", type: body.type, span, name, value: tested, body };
  }

  const mask = tested.type.kind === "number" && tested.type.lanes > 1 ? tested.type : undefined;
  const condition = mask ? tested : toCondition(sema, tested);
  const a = toValue(sema, middle);
  const b = toValue(sema, last);
  if (hasFailed(condition) || hasFailed(a) || hasFailed(b)) return errorExpr(span);
  const type = mask ? selectionType(sema, mask, a, b, at) : resultType(sema, a, b, at);
  if (!type) return errorExpr(span);
  const [ifTrue, ifFalse] = [a, b].map((arm) =>
    type.kind === "number" ? convertOperand(arm, type) : convert(arm, type),
  );
  return fold({ kind: "conditional", type, span, condition, ifTrue, ifFalse }, condition, ifTrue, ifFalse);
}

function resultType(sema: Sema, ifTrue: Expr, ifFalse: Expr, at: Span): CType | undefined {
  const [a, b] = [ifTrue.type, ifFalse.type];
  const types = (): string => `(${quote(a)} and ${quote(b)})`;
  if (a.kind === "number" && b.kind === "number") return commonNumberType(sema, ifTrue, ifFalse, at);
  if (a.kind === "void" || b.kind === "void") return VOID_TYPE;
  if ((a.kind === "pointer" || a.kind === "event") && isNullConstant(ifFalse)) return a;
  if ((b.kind === "pointer" || b.kind === "event") && isNullConstant(ifTrue)) return b;
  if (a.kind === "pointer" && b.kind === "pointer") {
    const common = commonPointerType(a, b);
    if (!common) sema.error(at, `conditional operator on pointers to non-overlapping address spaces ${types()}`);
    else if (a.pointee.kind !== "void" && b.pointee.kind !== "void" && !sameType(a.pointee, b.pointee)) {
      sema.warn("conditional-type-mismatch", at, `pointer type mismatch ${types()}`);
    }
    return common;
  }
  if ((a.kind === "pointer" && isInteger(b)) || (isInteger(a) && b.kind === "pointer")) {
    sema.warn("conditional-type-mismatch", at, `pointer/integer type mismatch in conditional expression ${types()}`);
    return a.kind === "pointer" ? a : b;
  }
  if (sameType(a, b)) return a;
  sema.error(at, `incompatible operand types ${types()}`);
  return undefined;
}

function selectionType(sema: Sema, mask: NumberType, ifTrue: Expr, ifFalse: Expr, at: Span): CType | undefined {
  const [a, b] = [ifTrue.type, ifFalse.type];
  if (SCALARS[mask.scalar].isFloat) {
    sema.error(at, `used type ${quote(mask)} where floating point type is not allowed`);
    return undefined;
  }
  if (a.kind !== "number" || b.kind !== "number") {
    sema.error(at, `a vector condition cannot choose between ${quote(a)} and ${quote(b)}`);
    return undefined;
  }
  // Two scalars are widened to the condition's length, and here they are not promoted first.
  const type =
    a.lanes === 1 && b.lanes === 1
      ? numberType(a.scalar === b.scalar ? a.scalar : commonScalar(a, b).scalar, mask.lanes)
      : commonNumberType(sema, ifTrue, ifFalse, at);
  if (!type || (isVectorElement(type.scalar) && sameType(truthType(type), truthType(mask)))) return type;
  const rule = type.lanes === mask.lanes ? "elements of the same size" : "the same number of elements";
  sema.error(at, `vector condition type ${quote(mask)} and result type ${quote(type)} do not have ${rule}`);
  return undefined;
}
