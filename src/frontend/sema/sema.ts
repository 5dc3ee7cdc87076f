// The state of semantic analysis: scopes, the function being defined, and the diagnostics.
//
// The parser calls the functions of this folder as it recognises each construct, and gets checked tree nodes back. A
// mistake is reported once and becomes an `error` node, which later checks ignore.

import { type Builtin, type BuiltinLibrary, isPublicName } from "../../builtins/overload.ts";
import type { AddressSpace } from "../../ir/core/types.ts";
import type { Diagnostic, Report } from "../../support/diagnostic.ts";
import type { Span } from "../../support/source.ts";
import type { LanguageOptions } from "../language-options.ts";
import { FatalError, MAX_ERRORS } from "../limits.ts";
import type { ParserObserver } from "../observer.ts";
import type { Declared, FunctionSet, FunctionSymbol, VariableSymbol } from "../symbols.ts";
import type { Expr } from "../tree.ts";
import { predeclared } from "../types/predeclared.ts";
import { type CType, ERROR_TYPE } from "../types/type.ts";
import { type Warning, WarningSettings } from "../warnings/settings.ts";
import type { Attribute } from "./declaration.ts";

export interface Scope {
  readonly parent: Scope | undefined;
  readonly names: Map<string, Declared>;
  /** The tags of structs, unions and enums. */
  tags: Map<string, CType> | undefined;
}

export interface SemaContext {
  readonly options: Pick<LanguageOptions, "version" | "singlePrecisionConstant" | "isFormat1" | "warningFlags">;
  readonly library: BuiltinLibrary;
  readonly report: Report;
  /** Given only for the library's own code, where it finds the names that the code has not declared. */
  readonly findInLibrary?: (name: string) => Declared | undefined;
  readonly observer?: ParserObserver;
  /** The default is `MAX_ERRORS`. */
  readonly maxErrors?: number;
}

export type Details = Pick<Diagnostic, "hint" | "notes" | "fix">;

export class Sema {
  readonly context: SemaContext;
  readonly observer: ParserObserver | undefined;
  readonly fileScope: Scope = { parent: undefined, names: new Map(), tags: undefined };
  scope: Scope = this.fileScope;
  /** The functions and variables that have linkage, whichever scope declared them. */
  readonly linked = new Map<string, FunctionSet | VariableSymbol>();
  /** The names in `#pragma weak`. */
  readonly weakNames = new Set<string>();
  /** The functions with an `alias` attribute, which are defined at the end of the unit. */
  readonly aliases = new Map<FunctionSymbol, Attribute>();
  /** In order of first declaration. */
  readonly functions: FunctionSymbol[] = [];
  currentFunction: FunctionSymbol | undefined;
  /** The state of `#pragma OPENCL FP_CONTRACT`. */
  contracts: boolean;
  readonly warnings: WarningSettings;
  errorCount = 0;
  private readonly builtins = new Map<string, Builtin | undefined>();

  constructor(context: SemaContext) {
    this.context = context;
    this.observer = context.observer;
    this.warnings = new WarningSettings(context.options.warningFlags ?? []);
    this.contracts = !this.isLibrary;
  }

  get isLibrary(): boolean {
    return this.context.findInLibrary !== undefined;
  }

  get version(): number {
    return this.context.options.version;
  }

  get isFormat1(): boolean {
    return this.context.options.isFormat1 === true;
  }

  /** Where a pointer points when its type does not say. */
  get defaultPointeeSpace(): AddressSpace {
    return this.version >= 200 ? "generic" : "private";
  }

  openScope(): void {
    this.scope = { parent: this.scope, names: new Map(), tags: undefined };
  }

  closeScope(): void {
    this.scope = this.scope.parent ?? this.fileScope;
  }

  lookUp(name: string): Declared | undefined {
    for (let scope: Scope | undefined = this.scope; scope; scope = scope.parent) {
      const found = scope.names.get(name);
      if (found) return found;
    }
    const { findInLibrary } = this.context;
    return predeclared(name) ?? (findInLibrary && !this.builtin(name) ? findInLibrary(name) : undefined);
  }

  lookUpTag(tag: string): CType | undefined {
    for (let scope: Scope | undefined = this.scope; scope; scope = scope.parent) {
      const found = scope.tags?.get(tag);
      if (found) return found;
    }
    return undefined;
  }

  /** Binds a name in the current scope, where it must be new. */
  bind(name: string, declared: Declared, span: Span): void {
    const previous = this.scope.names.get(name);
    if (previous && previous !== declared) {
      const different = previous.kind === declared.kind ? "" : " as different kind of symbol";
      this.error(span, `redefinition of '${name}'${different}`, previousDefinition(previous));
    }
    this.scope.names.set(name, declared);
    this.observer?.nameDeclared(name, span, declared, this.scope);
  }

  builtin(name: string): Builtin | undefined {
    if (!isPublicName(name) && !this.isLibrary) return undefined;
    if (!this.builtins.has(name)) this.builtins.set(name, this.context.library.builtin(name));
    return this.builtins.get(name);
  }

  error(span: Span, message: string, details?: Details): void {
    if (this.errorCount === (this.context.maxErrors ?? MAX_ERRORS)) {
      throw new FatalError("too many errors emitted, stopping now");
    }
    this.errorCount++;
    this.context.report({ severity: "error", message, span, ...details });
  }

  warn(flag: Warning, span: Span, message: string, details?: Details): void {
    if (!this.warnings.isOn(flag)) return;
    const isFatal = this.warnings.isFatal(flag);
    this.context.report({ severity: "warning", message, span, flag, isFatal, ...details });
  }

  /** Reports an error, and returns an `error` node to use in place of the invalid expression. */
  fail(span: Span, message: string, details?: Details): Expr {
    this.error(span, message, details);
    return errorExpr(span);
  }

  /** Reports a use of blocks, pipes or device-side enqueue. */
  rejectUnsupported(span: Span, what: string): void {
    this.error(span, `${what} not supported`, {
      hint: "blocks, pipes and device-side enqueue are out of scope for Cleat",
    });
  }
}

export function errorExpr(span: Span): Expr {
  return { kind: "error", type: ERROR_TYPE, span };
}

export function hasFailed(expr: Expr): boolean {
  return expr.type.kind === "error";
}

export function previousDefinition(previous: Declared | FunctionSymbol, what = "definition"): Details {
  const span = previous.kind === "functions" ? previous.overloads[0]?.span : previous.span;
  return span ? { notes: [{ message: `previous ${what} is here`, span }] } : {};
}
