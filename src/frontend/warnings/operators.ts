// Warnings about an operator or a conversion as it is written. They are given while parsing, because
// constant folding then erases the evidence. Code from a macro is left alone: it is often generic,
// and right for the arguments that it is reached with.

import type { Constant } from "../../ir/core/ops.ts";
import type { Span } from "../../support/source.ts";
import { convertScalar } from "../evaluate/scalars.ts";
import type { Details, Sema } from "../sema/sema.ts";
import { sourceText } from "../sema/suggest.ts";
import type { Token } from "../token.ts";
import { type Expr, type ExprOf, joinSpans } from "../tree.ts";
import { quote } from "../types/print.ts";
import { commonScalar, isInteger, type NumberType, promoted, SCALARS, unqualified } from "../types/type.ts";
import type { Warning } from "./settings.ts";

/** A token from a macro's body has the span of the macro's use, and so other text. */
export function isWrittenOut({ text, span }: Pick<Token, "text" | "span">): boolean {
  return span.end - span.start === text.length && span.file.text.startsWith(text, span.start);
}

export function isLiteral({ kind, span }: Expr): boolean {
  return kind === "constant" && /^-?\.?\d[\w.]*$/.test(sourceText(span));
}

function integerOf(expr: Expr): bigint | undefined {
  return expr.kind === "constant" && isInteger(expr.type) ? BigInt(expr.lanes[0]) : undefined;
}

/** An operand, and its outermost binary operator unless that is in parentheses. Folding may have erased it from the tree. */
export interface Operand {
  readonly expr: Expr;
  readonly operator?: Token;
}

function isTruthValue(expr: Expr): boolean {
  const isBool = expr.type.kind === "number" && expr.type.scalar === "bool";
  return isBool || expr.kind === "logical" || ("operator" in expr && /^(!|[=!]=|[<>]=?)$/.test(expr.operator));
}

function parenthesize(span: Span, hint: string): Details {
  return { hint, fix: { span, text: `(${sourceText(span)})` } };
}

/** Called with the operands as parsed, before any conversion. */
export function warnAboutBinary(sema: Sema, operator: Token, left: Operand, right: Operand): void {
  if (!sema.warnings.hasAny || !isWrittenOut(operator)) return;
  warnAboutPrecedence(sema, operator, left, right.expr);
  warnAboutPrecedence(sema, operator, right, left.expr);
  if (left.expr.kind === "unary") warnAboutNegation(sema, operator, left.expr, right.expr);
  if (right.expr.kind === "constant") warnAboutConstantOperand(sema, operator, left.expr, right.expr);
}

function warnAboutPrecedence(
  sema: Sema,
  { text, span }: Token,
  { expr: operand, operator }: Operand,
  other: Expr,
): void {
  if (!operator || !isWrittenOut(operator)) return;
  const inner = operator.text;
  const warn = (warning: Warning): void => {
    const message = `'${text}' has lower precedence than '${inner}'; '${inner}' will be evaluated first`;
    sema.warn(
      warning,
      span,
      message,
      parenthesize(operand.span, `if that is meant, put the '${inner}' in parentheses`),
    );
  };
  if (/^[&|^]$/.test(text) && /^([=!]=|[<>]=?)$/.test(inner) && !isTruthValue(other)) warn("parentheses");
  else if (/^(<<|>>)$/.test(text) && /^[+-]$/.test(inner)) warn("shift-op-parentheses");
  else if (text === "||" && inner === "&&") warn("logical-op-parentheses");
  else if (/^[|^]$/.test(text) && /^[&^]$/.test(inner) && inner !== text) warn("bitwise-op-parentheses");
  else if (/^[<>]=?$/.test(text) && /^[<>]=?$/.test(inner)) {
    sema.warn("parentheses", span, `'a ${inner} b ${text} c' compares c with 0 or 1, not with b`, {
      hint: `write 'a ${inner} b && b ${text} c'`,
    });
  }
}

function warnAboutNegation(sema: Sema, { text }: Token, left: ExprOf<"unary">, right: Expr): void {
  const negatesLeftOnly = left.operator === "!" && !left.isParenthesized && !isTruthValue(left.operand);
  if (negatesLeftOnly && /^(&|[=!]=|[<>]=?)$/.test(text) && !isTruthValue(right)) {
    const tested = joinSpans(left.operand.span, right.span);
    const message = `logical not is only applied to the left hand side of this '${text}'`;
    sema.warn("logical-not-parentheses", left.span, message, parenthesize(tested, "add parentheses after the '!'"));
  }
}

function warnAboutConstantOperand(sema: Sema, { text, span }: Token, left: Expr, right: Expr): void {
  const [a, b] = [integerOf(left), integerOf(right)];
  if (b === undefined || left.type.kind !== "number") return;
  if (text === "<<" || text === ">>") {
    const { bits } = SCALARS[promoted(left.type).scalar];
    const hint = `OpenCL C takes the count modulo ${bits}, so this shifts by ${b & BigInt(bits - 1)}`;
    if (b < 0n) sema.warn("shift-count-negative", span, "shift count is negative", { hint });
    if (b >= bits) sema.warn("shift-count-overflow", span, "shift count >= width of type", { hint });
  } else if (text === "&&" || text === "||") {
    const areFlags = [left, right].every((operand) => /^CLK_\w+$/.test(sourceText(operand.span)));
    if (!areFlags && (!isLiteral(right) || b === 0n || b === 1n || isTruthValue(left) || !isInteger(left.type))) return;
    const details = { hint: `use '${text[0]}' for a bitwise operation`, fix: { span, text: text[0] } };
    sema.warn("constant-logical-operand", span, `use of logical '${text}' with constant operand`, details);
  } else if (text === "^" && /^(2|10)$/.test(sourceText(left.span)) && /^[1-9]\d*$/.test(sourceText(right.span))) {
    const hint = a === 2n ? `did you mean '1 << ${b}'?` : `did you mean '1e${b}'?`;
    sema.warn("xor-used-as-pow", span, `'^' is exclusive or, so '${a} ^ ${b}' is ${(a ?? 0n) ^ b}`, { hint });
  } else if (a !== undefined && /^[-+*]$/.test(text) && right.type.kind === "number") {
    const type = commonScalar(left.type, right.type);
    const exact = text === "+" ? a + b : text === "-" ? a - b : a * b;
    const result = convertScalar(exact, type.scalar);
    if (!SCALARS[type.scalar].isSigned || result === exact) return;
    sema.warn(
      "integer-overflow",
      span,
      `overflow in expression; result is ${result} with type ${quote(unqualified(type))}`,
    );
  }
}

/** For a constant that is assigned, passed or returned. */
export function warnAboutConversion(sema: Sema, source: Expr, value: Constant, to: NumberType): void {
  const { bits, isFloat } = SCALARS[to.scalar];
  if (isFloat || to.scalar === "bool") return;
  const result = convertScalar(value, to.scalar);
  // An integer may change its sign: `uchar all = -1` and `char top = 0x80` are idioms.
  const fits =
    typeof value === "number" ? Number(result) === value : value >= -(1n << BigInt(bits)) && value < 1n << BigInt(bits);
  if (fits || (typeof value === "number" && !isLiteral(source))) return;
  const message = `implicit conversion from ${quote(source.type)} to ${quote(to)} changes value from ${value} to ${result}`;
  sema.warn(typeof value === "number" ? "literal-conversion" : "constant-conversion", source.span, message);
}
