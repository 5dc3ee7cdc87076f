// Runs the warnings that need a whole function or a whole unit, and finds what is never used.

import type { SourceFile } from "../../support/source.ts";
import type { Sema } from "../sema/sema.ts";
import { sourceText } from "../sema/suggest.ts";
import type { FunctionDefinition, FunctionSymbol, VariableSymbol } from "../symbols.ts";
import type { Expr, Statement, StatementOf } from "../tree.ts";
import type { CType } from "../types/type.ts";
import { warnAboutBarriers } from "./barriers.ts";
import { warnAboutExpression } from "./expressions.ts";
import { analyseFlow } from "./flow.ts";
import {
  expressionsIn,
  forEachStatement,
  forEachSubexpression,
  modifiedVariable,
  withoutImplicitConversions,
} from "./walk.ts";

/** For a function that had no errors. */
export function warnAboutFunction(
  sema: Sema,
  symbol: FunctionSymbol,
  { params, body, closingBrace }: FunctionDefinition,
): void {
  const { warnings } = sema;
  const reachesEnd = analyseFlow(sema, body, (expr, use) => warnAboutExpression(sema, expr, use));
  if (reachesEnd && symbol.type.result.kind !== "void") {
    sema.warn("return-type", closingBrace, `non-void function '${symbol.name}' does not return a value on every path`);
  }
  if (symbol.hasBarrier) warnAboutBarriers(sema, body);

  const variables: VariableSymbol[] = [];
  const plainWrites = new Map<VariableSymbol, number>();
  forEachStatement(body, (statement) => {
    if (statement.kind === "declare") variables.push(statement.symbol);
    else if (statement.kind === "switch") warnAboutMissingCases(sema, statement);
    else if (statement.kind === "loop" && warnings.isOn("for-loop-analysis"))
      warnAboutConstantCondition(sema, statement);
    else if (statement.kind === "expression" && "value" in statement.value && "place" in statement.value) {
      const { place } = statement.value;
      if (place.kind === "variable") plainWrites.set(place.symbol, (plainWrites.get(place.symbol) ?? 0) + 1);
    }
  });
  for (const variable of variables) {
    const { name, span, mentions, type } = variable;
    if (variable.linkage === "linked") continue;
    if (mentions === 0) sema.warn("unused-variable", span, `unused variable '${name}'`);
    else if (mentions === plainWrites.get(variable) && !type.isVolatile) {
      sema.warn("unused-but-set-variable", span, `variable '${name}' set but not used`);
    }
  }
  for (const { name, span, mentions } of params) {
    if (name && mentions === 0) sema.warn("unused-parameter", span, `unused parameter '${name}'`);
  }
  const usesDoubles = [...params, ...variables, { type: symbol.type.result }].some(({ type }) => holdsDouble(type));
  if (!usesDoubles && warnings.isOn("double-promotion")) warnAboutDoubles(sema, body);
}

/** A header's functions are for all who include it, so only those of the main file count. */
export function warnAboutUnusedFunctions(sema: Sema, mainFile: SourceFile): void {
  if (!sema.warnings.isOn("unused-function")) return;
  const called = new Set(sema.functions.flatMap(({ calls }) => [...calls.keys()]));
  for (const symbol of sema.functions) {
    const mayGoUnused = !symbol.isStatic || symbol.isMaybeUnused || symbol.span.file !== mainFile;
    if (symbol.definition && !mayGoUnused && !called.has(symbol)) {
      sema.warn("unused-function", symbol.span, `unused function '${symbol.name}'`);
    }
  }
}

function warnAboutMissingCases(sema: Sema, { value, cases, otherwise }: StatementOf<"switch">): void {
  const { type } = withoutImplicitConversions(value);
  if (otherwise || type.kind !== "number" || !type.enumerators || !sema.warnings.isOn("switch")) return;
  const missing = [...type.enumerators].find(([, each]) => !cases.some(({ low, high }) => low <= each && each <= high));
  if (missing) sema.warn("switch", value.span, `enumeration value '${missing[0]}' not handled in switch`);
}

/** As in `for (i = 0; i < n; j++)`. */
function warnAboutConstantCondition(sema: Sema, loop: StatementOf<"loop">): void {
  if (!loop.condition || !loop.step) return;
  const tested = new Set<VariableSymbol>();
  let mayChange = false;
  forEachSubexpression(loop.condition, (expr) => {
    if (expr.kind === "variable") tested.add(expr.symbol);
    const isPlainVariable = expr.kind === "variable" && expr.type.space === "private" && !expr.type.isVolatile;
    mayChange ||=
      !isPlainVariable && !["constant", "load", "convert", "unary", "binary", "logical"].includes(expr.kind);
  });
  const checkWrite = (expr: Expr): void => {
    const variable = modifiedVariable(expr);
    mayChange ||= variable !== undefined && tested.has(variable);
  };
  forEachSubexpression(loop.step, checkWrite);
  if (mayChange || tested.size === 0) return;
  for (const expr of expressionsIn(loop.body)) forEachSubexpression(expr, checkWrite);
  forEachStatement(loop.body, ({ kind }) => {
    mayChange ||= kind === "break" || kind === "return" || kind === "goto";
  });
  const names = Array.from(tested, ({ name }) => `'${name}'`).join(" or ");
  if (!mayChange)
    sema.warn("for-loop-analysis", loop.condition.span, `the loop does not change ${names}, which its condition tests`);
}

function holdsDouble(type: CType): boolean {
  if (type.kind === "pointer") return holdsDouble(type.pointee);
  return type.kind === "array" ? holdsDouble(type.element) : type.kind === "number" && type.scalar === "double";
}

/** In a function that declares no `double`, finds a `float` that a constant promotes, which is slow on a GPU. */
function warnAboutDoubles(sema: Sema, body: Statement): void {
  for (const root of expressionsIn(body)) {
    forEachSubexpression(root, (expr) => {
      const operands =
        expr.kind === "binary"
          ? [expr.left, expr.right]
          : expr.kind === "builtinCall" && !expr.overload.variadic
            ? expr.args
            : [];
      const isPromoted = (operand: Expr): boolean => {
        const { type } = withoutImplicitConversions(operand);
        return holdsDouble(operand.type) && type.kind === "number" && type.scalar === "float";
      };
      const cause =
        operands.some(isPromoted) && operands.find((operand) => !isPromoted(operand) && holdsDouble(operand.type));
      const constant = cause && findDoubleConstant(cause);
      if (!constant) return;
      const text = sourceText(constant.span);
      const single = /^M_\w+$/.test(text)
        ? `${text}_F`
        : /^-?[\d.]+(e[-+]?\d+)?$/i.test(text) && /[.e]/i.test(text)
          ? `${text}f`
          : undefined;
      sema.warn("double-promotion", constant.span, "this 'double' constant makes the operation double precision", {
        hint: single ? `write ${single}` : "give floating-point literals the suffix 'f'",
        fix: single ? { span: constant.span, text: single } : undefined,
      });
    });
  }
}

/** The leftmost constant of a `double` operand. With a cast in it, the program asked for the precision. */
function findDoubleConstant(operand: Expr): Expr | undefined {
  if (operand.kind === "constant") return operand;
  const parts =
    operand.kind === "binary" ? [operand.left, operand.right] : operand.kind === "builtinCall" ? operand.args : [];
  if (parts.some((part) => withoutImplicitConversions(part).kind === "convert")) return undefined;
  return parts.find(
    (part) => part.kind === "constant" && holdsDouble(part.type) && /\.|^M_/.test(sourceText(part.span)),
  );
}
