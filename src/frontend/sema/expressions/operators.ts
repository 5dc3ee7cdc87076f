// Checks unary, binary and logical operators (OpenCL C §6.5), making their conversions explicit.

import type { Span } from "../../../support/source.ts";
import { evaluateScalar, fold } from "../../evaluate/evaluate.ts";
import { isRepresentable } from "../../evaluate/scalars.ts";
import { type BinaryOperator, type Expr, isComparison, joinSpans } from "../../tree.ts";
import { sameType, spaceHolds } from "../../types/compare.ts";
import { isComplete } from "../../types/layout.ts";
import { quote } from "../../types/print.ts";
import {
  type CType,
  commonScalar,
  INT,
  isInteger,
  isLongLong,
  isScalarNumber,
  LONG,
  type NumberType,
  numberType,
  type PointerType,
  pointerTo,
  promoted,
  qualify,
  SCALARS,
  spaceOf,
  truthType,
  VOID_TYPE,
} from "../../types/type.ts";
import { errorExpr, hasFailed, type Sema } from "../sema.ts";
import { castSuggestion, convertSuggestion } from "../suggest.ts";
import { convert, isNullConstant, toValue } from "./conversions.ts";

const INTEGER_ONLY: ReadonlySet<string> = new Set(["%", "&", "|", "^", "<<", ">>"]);

export function checkUnary(sema: Sema, operator: "+" | "-" | "~" | "!", expr: Expr, span: Span): Expr {
  const value = toValue(sema, expr);
  const { type } = value;
  if (hasFailed(value)) return value;
  if (operator === "!" && (type.kind === "number" || type.kind === "pointer")) {
    return fold({ kind: "unary", type: truthType(type), span, operator, operand: value }, value);
  }
  if (type.kind !== "number" || (operator === "~" && SCALARS[type.scalar].isFloat)) {
    return sema.fail(span, `invalid argument type ${quote(type)} to unary expression`);
  }
  const operand = convert(value, promoted(type));
  return operator === "+" ? operand : fold({ kind: "unary", type: operand.type, span, operator, operand }, operand);
}

export function checkBinary(sema: Sema, operator: BinaryOperator, a: Expr, b: Expr, operatorSpan: Span): Expr {
  const left = toValue(sema, a);
  const right = toValue(sema, b);
  if (hasFailed(left) || hasFailed(right)) return errorExpr(joinSpans(a.span, b.span));
  const operation: Operation = { operator, operatorSpan, span: joinSpans(a.span, b.span) };
  if (left.type.kind === "pointer" || right.type.kind === "pointer") return checkPointers(sema, operation, left, right);
  if (left.type.kind !== "number" || right.type.kind !== "number")
    return invalidOperands(sema, left, right, operatorSpan);
  if (INTEGER_ONLY.has(operator) && (SCALARS[left.type.scalar].isFloat || SCALARS[right.type.scalar].isFloat)) {
    return invalidOperands(
      sema,
      left,
      right,
      operatorSpan,
      operator === "%" ? "use fmod for floating point" : undefined,
    );
  }

  const isShift = operator === "<<" || operator === ">>";
  const type = isShift ? shiftType(left.type, right.type) : commonNumberType(sema, left, right, operatorSpan);
  if (!type) return isShift ? invalidOperands(sema, left, right, operatorSpan) : errorExpr(operation.span);
  const resultType = isComparison(operator) ? truthType(type) : type;
  return binary(sema, operation, resultType, convertOperand(left, type), convertOperand(right, type));
}

export function checkLogical(sema: Sema, operator: "&&" | "||", a: Expr, b: Expr, operatorSpan: Span): Expr {
  let left = toValue(sema, a);
  let right = toValue(sema, b);
  const span = joinSpans(a.span, b.span);
  if (hasFailed(left) || hasFailed(right)) return errorExpr(span);
  const isTestable = ({ type }: Expr): boolean => isScalarNumber(type) || type.kind === "pointer";
  if (!isTestable(left) || !isTestable(right)) {
    if (left.type.kind !== "number" || right.type.kind !== "number") {
      return invalidOperands(sema, left, right, operatorSpan);
    }
    const type = commonNumberType(sema, left, right, operatorSpan);
    if (!type) return errorExpr(span);
    left = convertOperand(left, type);
    right = convertOperand(right, type);
  }
  return fold({ kind: "logical", type: truthType(left.type), span, operator, left, right }, left, right);
}

export function checkComma(sema: Sema, operands: readonly Expr[]): Expr {
  const discarded = operands.map((operand) => toValue(sema, operand));
  const [result] = discarded.splice(-1);
  return { kind: "comma", type: result.type, span: joinSpans(operands[0].span, result.span), discarded, result };
}

/** The usual arithmetic conversions (OpenCL C §6.4.6), for two numbers. Reports when there is no such type. */
export function commonNumberType(sema: Sema, left: Expr, right: Expr, span: Span): NumberType | undefined {
  const [a, b] = [left.type, right.type];
  if (a.kind !== "number" || b.kind !== "number") return undefined;
  if (a.lanes === 1 && b.lanes === 1) return commonScalar(a, b);
  if (a.lanes > 1 && b.lanes > 1) {
    if (sameType(a, b)) return a;
    sema.error(
      span,
      `implicit conversions between vector types (${quote(a)} and ${quote(b)}) are not permitted`,
      a.lanes === b.lanes ? convertSuggestion(right, a) : undefined,
    );
    return undefined;
  }
  const [vector, scalarType, scalar] = a.lanes > 1 ? [a, b, right] : [b, a, left];
  const element = SCALARS[vector.scalar];
  const other = SCALARS[scalarType.scalar];
  if (other.rank <= element.rank) return vector;
  // OpenCL C forbids the rest. Kernels do write `v * 0.5` and `bytes + 1`, so a constant that converts exactly is allowed.
  const value = other.isFloat === element.isFloat ? evaluateScalar(scalar) : undefined;
  if (value !== undefined && (sema.isFormat1 || isRepresentable(value, vector.scalar))) return vector;
  const operands = `(${quote(a)} and ${quote(b)})`;
  const reason = value === undefined ? "" : `'${vector.scalar}' cannot hold ${value} exactly; `;
  const { hint, fix } = castSuggestion(scalar, vector.scalar);
  sema.error(span, `scalar operand type has greater rank than the type of the vector element ${operands}`, {
    hint: `${reason}${hint}, or convert the vector to a wider type`,
    fix,
  });
  return undefined;
}

/** As an operand, `true` is 1 even beside a vector; only a cast or an assignment widens it to every bit. */
export function convertOperand(operand: Expr, type: NumberType): Expr {
  const isBool = operand.type.kind === "number" && operand.type.scalar === "bool";
  return convert(isBool && type.lanes > 1 ? convert(operand, INT) : operand, type);
}

/** The type that two pointers can both become, if their address spaces overlap. */
export function commonPointerType(a: PointerType, b: PointerType): PointerType | undefined {
  const [first, second] = [spaceOf(a.pointee), spaceOf(b.pointee)];
  if (!spaceHolds(first, second) && !spaceHolds(second, first)) return undefined;
  const pointee = sameType(a.pointee, b.pointee) ? a.pointee : qualify(VOID_TYPE, a.pointee);
  const { isConst, isVolatile } = b.pointee;
  return pointerTo(qualify(pointee, { isConst, isVolatile, space: spaceHolds(first, second) ? first : second }));
}

/** Widens an index to 64 bits, by its own sign. */
export function toIndex(index: Expr): Expr {
  return convert(index, LONG);
}

interface Operation {
  readonly operator: BinaryOperator;
  readonly operatorSpan: Span;
  readonly span: Span;
}

function binary(sema: Sema, operation: Operation, type: CType, left: Expr, right: Expr): Expr {
  const { operator, operatorSpan, span } = operation;
  return fold(
    { kind: "binary", type, span, operator, operatorSpan, left, right, contracts: sema.contracts },
    left,
    right,
  );
}

/** The count takes the left operand's type, since only its low bits matter. */
function shiftType(left: NumberType, count: NumberType): NumberType | undefined {
  if (count.lanes === 1 || count.lanes === left.lanes) return promoted(left);
  return left.lanes === 1 && !isLongLong(left) ? numberType(promoted(left).scalar, count.lanes) : undefined;
}

function checkPointers(sema: Sema, operation: Operation, left: Expr, right: Expr): Expr {
  const { operator, operatorSpan } = operation;
  if (isComparison(operator)) return comparePointers(sema, operation, left, right);
  const [pointer, other] = left.type.kind === "pointer" ? [left, right] : [right, left];
  const { type } = pointer;
  const isAdditive = operator === "+" || (operator === "-" && pointer === left);
  if (type.kind !== "pointer" || !isAdditive) return invalidOperands(sema, left, right, operatorSpan);
  if (type.pointee.kind !== "void" && !isComplete(type.pointee)) {
    return sema.fail(operatorSpan, `arithmetic on a pointer to an incomplete type ${quote(type.pointee)}`);
  }
  if (isInteger(other.type)) return binary(sema, operation, type, pointer, toIndex(other));
  if (operator !== "-" || other.type.kind !== "pointer") return invalidOperands(sema, left, right, operatorSpan);

  const common = sameType(type.pointee, other.type.pointee) ? commonPointerType(type, other.type) : undefined;
  if (!common) {
    return sema.fail(operatorSpan, `${quote(type)} and ${quote(other.type)} are not pointers to compatible types`);
  }
  return binary(sema, operation, LONG, convert(left, common), convert(right, common));
}

function comparePointers(sema: Sema, operation: Operation, left: Expr, right: Expr): Expr {
  const [a, b] = [left.type, right.type];
  const types = (): string => `(${quote(a)} and ${quote(b)})`;
  let common: CType | undefined;
  if (a.kind === "pointer" && isNullConstant(right)) common = a;
  else if (b.kind === "pointer" && isNullConstant(left)) common = b;
  else if (a.kind === "pointer" && b.kind === "pointer") {
    common = commonPointerType(a, b);
    if (!common) {
      return sema.fail(operation.operatorSpan, `comparison of pointers to non-overlapping address spaces ${types()}`);
    }
    if (a.pointee.kind !== "void" && b.pointee.kind !== "void" && !sameType(a.pointee, b.pointee)) {
      sema.warn(
        "compare-distinct-pointer-types",
        operation.operatorSpan,
        `comparison of distinct pointer types ${types()}`,
      );
    }
  } else if (isInteger(a) || isInteger(b)) {
    sema.warn("int-conversion", operation.operatorSpan, `comparison between pointer and integer ${types()}`);
    common = isInteger(a) ? b : a;
  } else return invalidOperands(sema, left, right, operation.operatorSpan);
  return binary(sema, operation, INT, convert(left, common), convert(right, common));
}

function invalidOperands(sema: Sema, left: Expr, right: Expr, span: Span, hint?: string): Expr {
  return sema.fail(span, `invalid operands to binary expression (${quote(left.type)} and ${quote(right.type)})`, {
    hint,
  });
}
