// Warnings about the expressions that a function can reach. Waiting until reachability is known keeps
// them out of code such as `if (N > 4) a[4] = 0`, which a constant turns off.

import { integerRange } from "../../builtins/types.ts";
import type { Span } from "../../support/source.ts";
import { evaluateInteger } from "../evaluate/evaluate.ts";
import { compare } from "../evaluate/scalars.ts";
import type { Sema } from "../sema/sema.ts";
import { sourceText } from "../sema/suggest.ts";
import type { VariableSymbol } from "../symbols.ts";
import { type Expr, type ExprOf, isComparison } from "../tree.ts";
import { quote } from "../types/print.ts";
import { isInteger, SCALARS, unqualified } from "../types/type.ts";
import { warnAboutFormat } from "./format.ts";
import { isLiteral, isWrittenOut } from "./operators.ts";
import { forEachSubexpression, loadedVariable, operandsOf, rootVariable, withoutImplicitConversions } from "./walk.ts";

/** What is done with a full expression's value. */
export type Use = "discarded" | "tested" | "loopCondition" | "returned" | "stored";

/** Past this many operands, the search for unsequenced accesses, which is quadratic, is left out. */
const MAX_SEQUENCED_NODES = 200;

export function warnAboutExpression(sema: Sema, root: Expr, use: Use): void {
  if (use === "discarded") warnAboutUnusedResult(sema, root);
  else if (use === "returned") warnAboutStackAddress(sema, root);
  else if (use !== "stored") warnAboutCondition(sema, root, use);
  let [nodes, hasNestedWrite] = [0, false];
  forEachSubexpression(root, (expr, parent) => {
    nodes++;
    if (expr.kind === "element") warnAboutBounds(sema, expr, parent);
    else if (expr.kind === "binary") warnAboutOperands(sema, expr);
    else if (expr.kind === "builtinCall" && expr.overload.name === "printf") warnAboutFormat(sema, expr);
    else if (expr.kind === "assign" || expr.kind === "update") {
      hasNestedWrite ||= parent !== undefined;
      const target = expr.kind === "assign" && expr.place.kind === "variable" ? expr.place.symbol : undefined;
      if (
        target &&
        target === loadedVariable(expr.value) &&
        !target.type.isVolatile &&
        isBetween(expr.place.span, expr.value.span, "=")
      ) {
        sema.warn("self-assign", expr.span, `explicitly assigning '${target.name}' to itself`);
      }
    }
  });
  if (hasNestedWrite && nodes <= MAX_SEQUENCED_NODES) findAccesses(sema, root);
}

function replaceOperator(left: Span, right: Span, text: string): { span: Span; text: string } {
  return { span: { file: left.file, start: left.end, end: right.start }, text: ` ${text} ` };
}

/** Whether an operator is written out between two operands, rather than coming from a macro. */
function isBetween(left: Span, right: Span, operator: string): boolean {
  return left.file === right.file && left.file.text.slice(left.end, right.start).trim() === operator;
}

function warnAboutUnusedResult(sema: Sema, root: Expr): void {
  if (root.kind === "comma") {
    for (const part of operandsOf(root)) warnAboutUnusedResult(sema, part);
  } else if (root.kind === "binary" && isWrittenOut({ text: root.operator, span: root.operatorSpan })) {
    const span = root.operatorSpan;
    const details = root.operator === "==" ? { hint: "use '=' to assign", fix: { span, text: "=" } } : undefined;
    if (isComparison(root.operator)) sema.warn("unused-comparison", span, "comparison result unused", details);
    else sema.warn("unused-value", span, "expression result unused");
  } else if (root.kind === "builtinCall") {
    const { name } = root.overload;
    const isPure = root.type.kind !== "void" && root.args.every(({ type }) => type.kind === "number");
    if (isPure && !name.includes("_group_") && sourceText(root.span).startsWith(name)) {
      sema.warn("unused-value", root.span, `result of '${name}' unused`, { hint: "it does not change its arguments" });
    }
  } else if (root.kind === "unary" || root.kind === "load") {
    const isVolatile = root.kind === "load" && root.place.type.isVolatile;
    // A name alone, as in `for (i; i < n; i++)`, is a harmless habit, so it waits for -Wall.
    const isNamed = sourceText(root.span) === loadedVariable(root)?.name && sema.warnings.isOn("unused-variable");
    const isWritten = isNamed || (!root.isParenthesized && !/^\w+\s*(\(|$)/.test(sourceText(root.span)));
    if (isWritten && !isVolatile) sema.warn("unused-value", root.span, "expression result unused");
  }
}

function warnAboutCondition(sema: Sema, condition: Expr, use: Use): void {
  if (
    condition.kind === "assign" &&
    !condition.isParenthesized &&
    isBetween(condition.place.span, condition.value.span, "=")
  ) {
    sema.warn("parentheses", condition.span, "using the result of an assignment as a condition without parentheses", {
      hint: "use '==' to compare, or put the assignment in parentheses",
      fix: replaceOperator(condition.place.span, condition.value.span, "=="),
    });
  }
  if (use !== "loopCondition" || condition.kind !== "binary" || condition.operator !== ">=") return;
  const { type } = withoutImplicitConversions(condition.left);
  if (
    type.kind === "number" &&
    !SCALARS[type.scalar].isSigned &&
    evaluateInteger(condition.right) === 0n &&
    isLiteral(condition.right)
  ) {
    sema.warn(
      "tautological-compare",
      condition.operatorSpan,
      `${quote(type)} is unsigned, so this condition is always true`,
    );
  }
}

function warnAboutStackAddress(sema: Sema, value: Expr): void {
  let pointer = value;
  while (pointer.type.kind === "pointer" && (pointer.kind === "convert" || pointer.kind === "binary")) {
    pointer = pointer.kind === "convert" ? pointer.operand : pointer.left;
  }
  const variable = pointer.kind === "addressOf" ? rootVariable(pointer.place) : undefined;
  if (variable?.type.space !== "private") return;
  sema.warn("return-stack-address", value.span, `address of private variable '${variable.name}' returned`);
}

function warnAboutBounds(sema: Sema, { base, index, span }: ExprOf<"element">, parent: Expr | undefined): void {
  const { type } = base;
  const length = type.kind === "array" ? type.length : type.kind === "number" ? type.lanes : undefined;
  // A member of length 0 or 1 is the old way to write a flexible array.
  if (index.kind !== "constant" || length === undefined || (base.kind === "member" && length <= 1)) return;
  const position = BigInt(index.lanes[0]);
  if (position >= 0n && position < length + Number(parent?.kind === "addressOf")) return;
  const where = position < 0n ? "before the beginning" : "past the end";
  const variable = base.kind === "variable" ? base.symbol : undefined;
  sema.warn("array-bounds", span, `index ${position} is ${where} of ${quote(unqualified(type))}`, {
    notes: variable && [{ message: `'${variable.name}' declared here`, span: variable.span }],
  });
}

function warnAboutOperands(sema: Sema, expr: ExprOf<"binary">): void {
  const { operator, operatorSpan, left, right } = expr;
  if (left.type.kind !== "number" || SCALARS[left.type.scalar].isFloat) return;
  if ((operator === "/" || operator === "%") && right.kind === "constant" && right.lanes.includes(0n)) {
    sema.warn("division-by-zero", operatorSpan, `${operator === "/" ? "division" : "remainder"} by zero is undefined`);
  }
  if (!isComparison(operator) || !isWrittenOut({ text: operator, span: operatorSpan })) return;
  const [a, b] = [left, right].map(withoutImplicitConversions);
  const variable = loadedVariable(a);
  if (
    variable &&
    variable === loadedVariable(b) &&
    !variable.type.isVolatile &&
    sourceText(a.span) === sourceText(b.span)
  ) {
    sema.warn("self-comparison", operatorSpan, `self-comparison is always ${compare(operator, 0, 0)}`);
  }
  const [constant, other] = a.kind === "constant" ? [a, b] : [b, a];
  if (other.type.kind !== "number" || !isInteger(other.type)) return;
  const changesSign = (operand: Expr): boolean =>
    operand.kind !== "constant" && operand.type.kind === "number" && SCALARS[operand.type.scalar].isSigned;
  if (!SCALARS[left.type.scalar].isSigned && (changesSign(a) || changesSign(b))) {
    sema.warn(
      "sign-compare",
      operatorSpan,
      `comparison of integers of different signs: ${quote(a.type)} and ${quote(b.type)}`,
    );
  } else if (constant.kind === "constant" && isLiteral(constant) && other.type.scalar !== "bool") {
    const [value] = constant.lanes;
    const { lowest, highest } = integerRange(other.type.scalar);
    if (value >= lowest && value <= highest) return;
    const result = constant === a ? compare(operator, value, lowest) : compare(operator, lowest, value);
    const message = `comparison of constant ${value} with expression of type ${quote(other.type)} is always ${result}`;
    sema.warn("tautological-compare", operatorSpan, message);
  }
}

interface Accesses {
  readonly reads: readonly VariableSymbol[];
  readonly writes: readonly VariableSymbol[];
}

/** Returns the whole variables that an expression reads and writes, and warns where no sequence point orders two accesses. */
function findAccesses(sema: Sema, expr: Expr): Accesses {
  const loaded = loadedVariable(expr);
  if (loaded || expr.kind === "statements") return { reads: loaded ? [loaded] : [], writes: [] };
  const isWrite = expr.kind === "assign" || expr.kind === "update";
  const target = isWrite && expr.place.kind === "variable" ? [expr.place.symbol] : [];
  const isSequenced = ["logical", "conditional", "comma", "bind", "vector", "compoundLiteral"].includes(expr.kind);
  let [reads, writes]: VariableSymbol[][] = [[], []];
  for (const operand of operandsOf(expr)) {
    const next = findAccesses(sema, operand);
    const earlier = [...reads, ...writes, ...target];
    const clash =
      next.writes.find((each) => earlier.includes(each)) ?? next.reads.find((each) => writes.includes(each));
    if (clash && !isSequenced) {
      sema.warn("unsequenced", expr.span, `unsequenced modification and access to '${clash.name}'`);
    }
    [reads, writes] = [
      [...reads, ...next.reads],
      [...writes, ...next.writes],
    ];
  }
  // A call's arguments are complete before it returns, so `i = f(i++)` is well defined.
  const isCall = expr.kind === "call" || expr.kind === "builtinCall";
  return isCall ? { reads: [], writes: [] } : { reads, writes: [...writes, ...target] };
}
