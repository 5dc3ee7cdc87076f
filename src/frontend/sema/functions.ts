// Declares functions, merging each declaration with the earlier ones of the same function or overload.

import type { Span } from "../../support/source.ts";
import { MAX_OVERLOADS, tooLarge } from "../limits.ts";
import { createVariable, type FunctionSet, type FunctionSymbol, type VariableSymbol } from "../symbols.ts";
import type { Expr } from "../tree.ts";
import { sameParameters, sameType } from "../types/compare.ts";
import { isComplete } from "../types/layout.ts";
import { quote } from "../types/print.ts";
import { ERROR_TYPE, type FunctionType, qualify, unqualified } from "../types/type.ts";
import { type Declaration, hasAttribute, isMaybeUnused } from "./declaration.ts";
import { candidatesOf } from "./expressions/calls.ts";
import { toValue } from "./expressions/conversions.ts";
import { applyKernelAttributes, checkKernel } from "./kernels.ts";
import { previousDefinition, type Sema } from "./sema.ts";

/** Whether this is a prototype of a built-in, as programs write for `printf`. It adds nothing. */
export function redeclaresBuiltin(sema: Sema, name: string, type: FunctionType): boolean {
  const builtin = sema.linked.has(name) ? undefined : sema.builtin(name);
  if (!builtin) return false;
  const established = candidatesOf(builtin).filter(({ overload }) => !overload.isRecent);
  return established.some(
    ({ params, variadic }) =>
      (variadic && type.variadic) ||
      (params.length === type.params.length &&
        params.every((param, index) => sameType(param, type.params[index].type))),
  );
}

export function declareFunction(sema: Sema, declaration: Declaration, type: FunctionType): FunctionSymbol {
  const { name, span, storage, attributes } = declaration;
  if (type.variadic) sema.error(span, "invalid prototype, variadic arguments are not allowed in OpenCL");
  const linked = sema.linked.get(name);
  const set: FunctionSet = linked?.kind === "functions" ? linked : { kind: "functions", overloads: [] };
  sema.linked.set(name, set);
  // In the library a built-in's name always means the built-in, even inside the function that implements it.
  if (!sema.isLibrary || !sema.builtin(name)) sema.bind(name, set, span);

  const symbol = findOrAdd(sema, set, declaration, type);
  symbol.isKernel ||= declaration.isKernel;
  symbol.isStatic ||= storage === "static";
  symbol.isWeak ||= hasAttribute(attributes, "weak");
  symbol.isNoreturn ||= hasAttribute(attributes, "noreturn");
  symbol.isMaybeUnused ||= isMaybeUnused(attributes) || declaration.isInline;
  symbol.isInlineOnly &&= declaration.isInline && storage !== "extern";
  if (hasAttribute(attributes, "always_inline")) symbol.inline = "always";
  if (hasAttribute(attributes, "noinline")) symbol.inline = "never";
  const alias = attributes.find((attribute) => attribute.name === "alias");
  if (alias) sema.aliases.set(symbol, alias);
  if (declaration.isKernel) checkKernel(sema, declaration, type);
  applyKernelAttributes(sema, symbol, attributes);
  return symbol;
}

function findOrAdd(sema: Sema, set: FunctionSet, declaration: Declaration, type: FunctionType): FunctionSymbol {
  const { name, span } = declaration;
  const isOverloadable = hasAttribute(declaration.attributes, "overloadable");
  const previous =
    set.overloads.find((other) => sameParameters(other.type, type)) ??
    set.overloads.find((other) => !other.isOverloadable && !isOverloadable);
  if (previous && sameType(previous.type, type)) return previous;

  const symbol: FunctionSymbol = {
    kind: "function",
    name,
    span,
    type,
    isOverloadable,
    isKernel: false,
    isStatic: false,
    isWeak: false,
    isNoreturn: false,
    isMaybeUnused: false,
    hasBarrier: false,
    isInlineOnly: true,
    inline: undefined,
    requiredWorkGroupSize: undefined,
    kernelAttributes: new Map(),
    definition: undefined,
    calls: new Map(),
  };
  if (previous) sema.error(span, `conflicting types for '${name}'`, previousDefinition(previous, "declaration"));
  else if (set.overloads.length === MAX_OVERLOADS) throw tooLarge(`'${name}'`, `${MAX_OVERLOADS} overloads`, span);
  else {
    set.overloads.push(symbol);
    sema.functions.push(symbol);
  }
  return symbol;
}

/** Gives each alias a body that calls its target. */
export function defineAliases(sema: Sema): void {
  for (const [symbol, { text = "", span }] of sema.aliases) {
    const set = sema.linked.get(text);
    const callee =
      set?.kind === "functions" ? set.overloads.find(({ type }) => sameType(type, symbol.type)) : undefined;
    if (symbol.definition) continue;
    if (!callee?.definition) {
      sema.error(span, `alias '${symbol.name}' must name a function of its own type that this source defines`);
      continue;
    }
    const params = symbol.type.params.map(({ name, type }) =>
      createVariable(name, qualify(type, { space: "private" }), span),
    );
    const args = params.map((param) => toValue(sema, { kind: "variable", type: param.type, span, symbol: param }));
    const value: Expr = { kind: "call", type: symbol.type.result, span, callee, args };
    symbol.calls.set(callee, span);
    symbol.definition = {
      params,
      body: { kind: "block", span, body: [{ kind: "return", span, value }] },
      closingBrace: span,
    };
  }
}

/** Enters a function's body, whose scope starts with the parameters. */
export function beginFunction(sema: Sema, symbol: FunctionSymbol, type: FunctionType, span: Span): VariableSymbol[] {
  if (symbol.definition) sema.error(span, `redefinition of '${symbol.name}'`, previousDefinition(symbol));
  if (type.result.kind !== "void" && !isComplete(type.result)) {
    sema.error(span, `incomplete result type ${quote(type.result)} in function definition`);
  }
  symbol.span = span;
  symbol.type = type;
  sema.currentFunction = symbol;
  sema.warnings.beginFunction();
  sema.openScope();
  return type.params.map((param) => {
    const isUsable = isComplete(param.type);
    if (!isUsable) sema.error(param.span, `variable has incomplete type ${quote(unqualified(param.type))}`);
    const variable = createVariable(
      param.name,
      qualify(isUsable ? param.type : ERROR_TYPE, { space: "private" }),
      param.span,
    );
    if (param.isMaybeUnused) variable.mentions = Infinity;
    variable.isDecayedArray = param.isDecayedArray ?? false;
    if (param.name) sema.bind(param.name, variable, param.span);
    return variable;
  });
}

export function endFunction(sema: Sema): void {
  sema.closeScope();
  sema.currentFunction = undefined;
}
