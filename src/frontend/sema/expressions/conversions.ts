// Implicit conversions: lvalue-to-rvalue, array decay, and the conversion of a value that is assigned, passed or
// returned.

import { evaluateInteger, fold } from "../../evaluate/evaluate.ts";
import { type Expr, isPlace } from "../../tree.ts";
import { dropsQualifiers, sameType, spaceHolds } from "../../types/compare.ts";
import { isComplete } from "../../types/layout.ts";
import { quote } from "../../types/print.ts";
import {
  type CType,
  isInteger,
  isScalarNumber,
  isVector,
  numberType,
  type PointerType,
  pointerTo,
  promoted,
  qualify,
  spaceOf,
  unqualified,
} from "../../types/type.ts";
import { warnAboutConversion } from "../../warnings/operators.ts";
import { errorExpr, hasFailed, type Sema } from "../sema.ts";
import { convertSuggestion } from "../suggest.ts";

/** Why a value is being converted, for the wording of messages. */
export type Purpose = "assign" | "initialize" | "pass" | "return";

/** The value of an expression: an object is read, and an array becomes a pointer to its start. */
export function toValue(sema: Sema, expr: Expr): Expr {
  const { type, span } = expr;
  if (expr.kind === "function") return sema.fail(span, "taking address of function is not allowed");
  if (type.kind === "array") {
    const pointee = type.element.space ? type.element : qualify(type.element, { space: "private" });
    return { kind: "addressOf", type: pointerTo(pointee), span, place: expr };
  }
  if (!isPlace(expr)) return expr;
  if (type.kind === "error") return errorExpr(span);
  if (type.kind === "void" && expr.kind === "dereference") return convert(expr.pointer, unqualified(type));
  if (!isComplete(type)) return sema.fail(span, `incomplete type ${quote(type)} where a complete type is required`);
  const load: Expr = { kind: "load", type: unqualified(type), span, place: expr };
  // A constant sampler is a name for its bits rather than an object (OpenCL C §6.15.15.1).
  return type.kind === "sampler" && type.space === "constant" ? fold(load) : load;
}

/** Converts a value, without checking that the conversion is allowed. */
export function convert(operand: Expr, type: CType): Expr {
  if (sameType(operand.type, type)) return operand;
  return fold({ kind: "convert", type, span: operand.span, operand }, operand);
}

/** C's default argument promotions. */
export function promoteArgument(value: Expr): Expr {
  const { type } = value;
  if (type.kind !== "number" || type.lanes > 1) return value;
  return convert(value, isInteger(type) ? promoted(type) : numberType("double"));
}

/** `0` or `(void *)0`, which become a pointer into any address space. */
export function isNullConstant(value: Expr): boolean {
  const { type } = value;
  const mayBeNull = isInteger(type) || (type.kind === "pointer" && type.pointee.kind === "void");
  return mayBeNull && value.kind === "constant" && value.lanes[0] === 0n;
}

/** The value of a condition, which may be any scalar. */
export function toCondition(sema: Sema, expr: Expr): Expr {
  const value = toValue(sema, expr);
  if (hasFailed(value) || isScalarNumber(value.type) || value.type.kind === "pointer") return value;
  return sema.fail(value.span, `statement requires expression of scalar type (${quote(value.type)} invalid)`, {
    hint: isVector(value.type) ? "use any() or all() to reduce a vector to one truth value" : undefined,
  });
}

/** Reports an expression that is not an integer constant. `what` names its role. */
export function requireInteger(sema: Sema, expr: Expr, what: string): bigint | undefined {
  const value = toValue(sema, expr);
  if (hasFailed(value)) return undefined;
  const integer = isInteger(value.type) ? evaluateInteger(value) : undefined;
  if (integer === undefined) sema.error(value.span, `${what} is not an integer constant expression`);
  return integer;
}

/** Converts as if by assignment (C99 §6.5.16.1). */
export function convertImplicitly(sema: Sema, expr: Expr, target: CType, purpose: Purpose): Expr {
  const value = toValue(sema, expr);
  const from = value.type;
  const to = unqualified(target);
  if (hasFailed(value) || to.kind === "error") return errorExpr(value.span);
  if (from.kind !== "atomic" && sameType(from, to)) return value;

  if (to.kind === "number" && isScalarNumber(from)) {
    if (value.kind === "constant") warnAboutConversion(sema, value, value.lanes[0], to);
    return convert(value, to);
  }
  if (to.kind === "number" && to.scalar === "bool" && from.kind === "pointer") return convert(value, to);
  if (to.kind === "pointer" && isNullConstant(value)) return convert(value, to);
  if (to.kind === "pointer" && from.kind === "pointer") return convertPointer(sema, value, from, to, purpose);
  if (to.kind === "sampler" && isInteger(from)) return convert(value, to);
  if (to.kind === "event" && isNullConstant(value)) return convert(value, to);
  if ((to.kind === "pointer" && isInteger(from)) || (isInteger(to) && from.kind === "pointer")) {
    const direction = to.kind === "pointer" ? "integer to pointer" : "pointer to integer";
    sema.warn("int-conversion", value.span, `incompatible ${direction} conversion ${describe(purpose, from, to)}`);
    return convert(value, to);
  }
  if (from.kind === "number" && to.kind === "number") {
    return sema.fail(
      value.span,
      `cannot implicitly convert ${quote(from)} to ${quote(to)}`,
      from.lanes === to.lanes
        ? convertSuggestion(value, to)
        : { hint: "pick components with a swizzle such as .x or .xy" },
    );
  }
  if (from.kind === "atomic" || to.kind === "atomic") {
    return sema.fail(value.span, "an atomic object cannot be read or written directly", {
      hint: "use atomic_load, atomic_store or atomic_init",
    });
  }
  return sema.fail(value.span, `incompatible types ${describe(purpose, from, to)}`);
}

function convertPointer(sema: Sema, value: Expr, from: PointerType, to: PointerType, purpose: Purpose): Expr {
  const source = from.pointee;
  const target = to.pointee;
  if (!spaceHolds(spaceOf(target), spaceOf(source))) {
    const wantsGeneric = target.space === "private" && source.space !== "constant" && sema.version < 200;
    return sema.fail(value.span, `${describe(purpose, from, to)} changes address space of pointer`, {
      hint: wantsGeneric ? `declare the pointer __${source.space}, or build with -cl-std=CL3.0` : undefined,
    });
  }
  if (source.kind !== "void" && target.kind !== "void" && !sameType(source, target)) {
    sema.warn("incompatible-pointer-types", value.span, `incompatible pointer types ${describe(purpose, from, to)}`);
  } else if (dropsQualifiers(source, target)) {
    sema.warn("incompatible-pointer-types", value.span, `${describe(purpose, from, to)} discards qualifiers`);
  }
  return convert(value, to);
}

function describe(purpose: Purpose, from: CType, to: CType): string {
  if (purpose === "assign") return `assigning to ${quote(to)} from ${quote(from)}`;
  if (purpose === "initialize") return `initializing ${quote(to)} with an expression of type ${quote(from)}`;
  if (purpose === "pass") return `passing ${quote(from)} to parameter of type ${quote(to)}`;
  return `returning ${quote(from)} from a function with result type ${quote(to)}`;
}
