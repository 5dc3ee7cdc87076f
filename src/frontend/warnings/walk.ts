// Traversals of the checked tree. Expressions are walked with a stack, since a chain may be thousands deep.

import { evaluateScalar } from "../evaluate/evaluate.ts";
import { isTrue } from "../evaluate/scalars.ts";
import type { VariableSymbol } from "../symbols.ts";
import type { Expr, Initializer, Statement } from "../tree.ts";
import { isVector } from "../types/type.ts";

/** The truth of a scalar condition, if it is a constant. */
export function constantTruth(condition: Expr): boolean | undefined {
  const value = isVector(condition.type) ? undefined : evaluateScalar(condition);
  return value === undefined ? undefined : isTrue(value);
}

export function valuesOf(initializer: Initializer | undefined): Expr[] {
  return initializer?.flatMap(({ value }) => value ?? []) ?? [];
}

const NONE: readonly Expr[] = [];

/** The operands that may be evaluated: not those that a constant condition rules out. */
export function operandsOf(expr: Expr): readonly Expr[] {
  switch (expr.kind) {
    case "load":
    case "addressOf":
      return [expr.place];
    case "dereference":
      return [expr.pointer];
    case "member":
    case "swizzle":
      return [expr.base];
    case "element":
      return [expr.base, expr.index];
    case "convert":
    case "reinterpret":
    case "unary":
      return [expr.operand];
    case "vector":
      return expr.parts;
    case "binary":
      return [expr.left, expr.right];
    case "logical": {
      // The left of `a && b && c` is tested at `b`, so that a chain takes linear time.
      const tested = expr.left.kind === "logical" && expr.left.operator === expr.operator ? expr.left.right : expr.left;
      return constantTruth(tested) === (expr.operator === "||") ? [expr.left] : [expr.left, expr.right];
    }
    case "conditional": {
      const truth = constantTruth(expr.condition);
      return truth === undefined ? [expr.condition, expr.ifTrue, expr.ifFalse] : [truth ? expr.ifTrue : expr.ifFalse];
    }
    case "assign":
    case "update":
      return [expr.place, expr.value];
    case "bind":
      return [expr.value, expr.body];
    case "comma":
      return [...expr.discarded, expr.result];
    case "call":
    case "builtinCall":
      return expr.args;
    case "compoundLiteral":
      return valuesOf(expr.initializer);
    case "statements":
      return [...expr.body.flatMap((statement) => expressionsIn(statement)), ...(expr.result ? [expr.result] : [])];
    default:
      return NONE;
  }
}

/** In pre-order, from left to right. */
export function forEachSubexpression(root: Expr, visit: (expr: Expr, parent: Expr | undefined) => void): void {
  const pending = [root];
  const parents: (Expr | undefined)[] = [undefined];
  for (let expr = pending.pop(); expr; expr = pending.pop()) {
    visit(expr, parents.pop());
    const operands = operandsOf(expr);
    for (let index = operands.length - 1; index >= 0; index--) {
      pending.push(operands[index]);
      parents.push(expr);
    }
  }
}

export function someSubexpression(root: Expr, test: (expr: Expr) => boolean): boolean {
  let found = false;
  forEachSubexpression(root, (expr) => {
    found ||= test(expr);
  });
  return found;
}

export function forEachStatement(statement: Statement, visit: (statement: Statement) => void): void {
  visit(statement);
  if (statement.kind === "block" || statement.kind === "sequence") {
    for (const inner of statement.body) forEachStatement(inner, visit);
  } else if (statement.kind === "if") {
    for (const { body } of statement.arms) forEachStatement(body, visit);
    if (statement.otherwise) forEachStatement(statement.otherwise, visit);
  } else if (statement.kind === "loop" || statement.kind === "switch") forEachStatement(statement.body, visit);
}

/** The full expressions of a statement and of those inside it. */
export function expressionsIn(root: Statement): Expr[] {
  const found: Expr[] = [];
  forEachStatement(root, (statement) => {
    let own: readonly (Expr | undefined)[] = NONE;
    if (statement.kind === "declare") own = valuesOf(statement.initializer);
    else if (statement.kind === "if") own = statement.arms.map(({ condition }) => condition);
    else if (statement.kind === "loop") own = [statement.condition, statement.step];
    else if ("value" in statement) own = [statement.value];
    for (const expr of own) if (expr) found.push(expr);
  });
  return found;
}

/** The variable that a place is, or is a part of. Undefined for a place behind a pointer. */
export function rootVariable(place: Expr): VariableSymbol | undefined {
  let root = place;
  while (root.kind === "member" || root.kind === "element" || root.kind === "swizzle") root = root.base;
  return root.kind === "variable" ? root.symbol : undefined;
}

/** The variable that this very node changes, or may let something else change. */
export function modifiedVariable(expr: Expr): VariableSymbol | undefined {
  const modifies = expr.kind === "assign" || expr.kind === "update" || expr.kind === "addressOf";
  return modifies ? rootVariable(expr.place) : undefined;
}

/** The variable whose whole value an expression is. */
export function loadedVariable(expr: Expr): VariableSymbol | undefined {
  return expr.kind === "load" && expr.place.kind === "variable" ? expr.place.symbol : undefined;
}

/** An implicit conversion shares its operand's span, and a cast does not. */
export function withoutImplicitConversions(expr: Expr): Expr {
  let inner = expr;
  while (inner.kind === "convert" && inner.span === inner.operand.span) inner = inner.operand;
  return inner;
}
