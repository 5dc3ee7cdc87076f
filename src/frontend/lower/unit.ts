// Maps symbols to their IR, making each function and variable when it is first asked for. So an
// unused `static` or `inline` function is checked but costs no lowering.

import type { Bindings } from "../../builtins/overload.ts";
import type { Location, Scope } from "../../ir/core/debug.ts";
import { countCreated, createFunc, type Func, type Linkage, type Variable } from "../../ir/core/module.ts";
import { PTR, VOID } from "../../ir/core/types.ts";
import type { Span } from "../../support/source.ts";
import type { Target } from "../../target/target.ts";
import { MAX_LOWERED_VALUES, tooLarge } from "../limits.ts";
import type { FunctionSymbol, VariableSymbol } from "../symbols.ts";
import { alignOf, sizeOf } from "../types/layout.ts";
import { mangle } from "../types/print.ts";
import { sourceTypeOf } from "../types/source-type.ts";
import { lowerFunction } from "./function.ts";
import { irType } from "./ir-types.ts";

export interface LoweringContext {
  readonly target: Target;
  readonly relaxedMath: boolean;
  /** Library code has no locations, so that findings and debuggers stop at the call. */
  readonly isLibrary: boolean;
  libraryFunction(name: string, bindings: Bindings): Func;
}

const PROGRAM_SCOPE: Scope = { functionName: "" };

export class UnitLowering {
  readonly context: LoweringContext;
  private readonly functions = new Map<FunctionSymbol, Func>();
  private readonly callableKernels = new Map<FunctionSymbol, Func>();
  private readonly variables = new Map<VariableSymbol, Variable>();
  /** A worklist of bodies and initialisers, so that a long chain of references needs no recursion. */
  private readonly pending: (() => void)[] = [];
  private firstValue = 0;

  constructor(context: LoweringContext) {
    this.context = context;
  }

  /** The body is lowered later, by `finish`. */
  functionFor(symbol: FunctionSymbol, name?: string): Func {
    let fn = this.functions.get(symbol);
    if (!fn) {
      const irName = name ?? (symbol.isOverloadable ? mangle(symbol.name, symbol.type) : symbol.name);
      fn = this.create(symbol, irName, this.linkageOf(symbol), symbol.isKernel);
      this.functions.set(symbol, fn);
    }
    return fn;
  }

  /** A kernel reads a struct argument from constant memory. Other functions pass a private one, so they call a copy. */
  calleeFor(symbol: FunctionSymbol): Func {
    const needsCopy =
      symbol.isKernel && symbol.definition && symbol.type.params.some(({ type }) => type.kind === "record");
    if (!needsCopy) return this.functionFor(symbol);
    const copy = this.callableKernels.get(symbol) ?? this.create(symbol, `${symbol.name}.called`, "internal", false);
    this.callableKernels.set(symbol, copy);
    return copy;
  }

  /** For a variable outside the private address space. */
  variableFor(symbol: VariableSymbol, scope: Scope = PROGRAM_SCOPE): Variable {
    const known = this.variables.get(symbol);
    if (known) return known;
    const variable = this.createVariable(symbol, scope);
    this.variables.set(symbol, variable);
    const { data } = symbol;
    if (data) {
      this.pending.push(() => {
        const relocations = data.pointers.map((pointer) => ({ ...pointer, target: this.variableFor(pointer.target) }));
        variable.initializer = { bytes: data.bytes, relocations };
      });
    }
    return variable;
  }

  createVariable({ name, type, span, alignBytes, linkage }: VariableSymbol, scope: Scope): Variable {
    const { isLibrary } = this.context;
    return {
      name,
      space: type.space === undefined || type.space === "generic" ? "private" : type.space,
      sizeBytes: sizeOf(type),
      alignBytes: Math.max(alignBytes ?? 1, alignOf(type)),
      linkage: isLibrary ? "library" : linkage,
      sourceType: isLibrary ? undefined : sourceTypeOf(type),
      location: this.locate(span, scope),
    };
  }

  locate(span: Span, scope: Scope): Location | undefined {
    return this.context.isLibrary ? undefined : { span, scope };
  }

  checkSize(span: Span): void {
    if (countCreated() - this.firstValue > MAX_LOWERED_VALUES) {
      throw tooLarge("the program's code", `${MAX_LOWERED_VALUES} operations`, span);
    }
  }

  /** Drains the worklist. */
  finish(): void {
    this.firstValue = countCreated();
    for (let task = this.pending.pop(); task; task = this.pending.pop()) task();
  }

  linkageOf(symbol: FunctionSymbol): Linkage {
    if (this.context.isLibrary) return "library";
    const isPrivate = symbol.isStatic || (symbol.isInlineOnly && symbol.definition && !symbol.isKernel);
    return isPrivate ? "internal" : "linked";
  }

  private create(symbol: FunctionSymbol, name: string, linkage: Linkage, isEntry: boolean): Func {
    const { params, result } = symbol.type;
    const paramTypes = params.map(({ type }) => irType(type));
    const returnsRecord = result.kind === "record";
    const fn = createFunc(
      name,
      linkage,
      returnsRecord ? [PTR, ...paramTypes] : paramTypes,
      returnsRecord ? VOID : irType(result),
    );
    const scope = { functionName: symbol.name };
    fn.inline = symbol.inline;
    fn.location = this.locate(symbol.span, scope);
    const { definition } = symbol;
    if (definition) this.pending.push(() => lowerFunction(this, fn, { definition, result, scope, isEntry }));
    return fn;
  }
}
