// Maps a module's functions and variables to IR, making each when it is first asked for.

import type { Bindings, BuiltinLibrary } from "../../builtins/overload.ts";
import { Builder } from "../../ir/core/builder.ts";
import {
  countCreated,
  createFunc,
  type Func,
  integerValue,
  type Linkage,
  type Value,
  type Variable,
} from "../../ir/core/module.ts";
import { PTR, VOID } from "../../ir/core/types.ts";
import { demangledName } from "../../support/demangle.ts";
import type { Target } from "../../target/target.ts";
import { MAX_ALIGN_BYTES, MAX_INITIALISED_BYTES, MAX_LOWERED_VALUES, MAX_NESTING } from "../limits.ts";
import { translateBody } from "./body.ts";
import { initialData, type Specialisation } from "./constants.ts";
import { DebugInfo } from "./debug/debug-info.ts";
import { FunctionTranslator } from "./function.ts";
import { type Instruction, idText } from "./read/binary.ts";
import { DECORATION, FUNCTION_CONTROL } from "./read/enumerants.ts";
import { exceeds, malformed } from "./read/errors.ts";
import type { SpirvModule } from "./read/module.ts";
import { asNumber, asPointer, isAggregate, type SpirvType, Types } from "./types.ts";

export interface SpirvContext {
  readonly target: Target;
  readonly library: BuiltinLibrary;
  readonly relaxedMath: boolean;
  readonly specialisation: Specialisation;
  /** Reads a source file that debug information names. It is called only when a line of it is shown. */
  readonly readFile?: (path: string) => string | undefined;
  /** A builder at the entry of `fn` that folds constants. */
  createFolder(fn: Func): Builder;
}

export class UnitTranslator {
  readonly module: SpirvModule;
  readonly context: SpirvContext;
  readonly types: Types;
  readonly debug: DebugInfo;
  readonly libraryFunction: (name: string, bindings: Bindings) => Func;
  private readonly functions = new Map<number, Func>();
  private readonly variables = new Map<number, Variable>();
  /** A worklist of bodies and initialisers, so that a long chain of references needs no recursion. */
  private readonly pending: (() => void)[] = [];
  private readonly firstValue = countCreated();
  private steps = 0;
  private dataBytes = 0;
  private depth = 0;

  constructor(module: SpirvModule, context: SpirvContext, libraryFunction: UnitTranslator["libraryFunction"]) {
    this.module = module;
    this.context = context;
    this.libraryFunction = libraryFunction;
    this.types = new Types(module, (id) => this.integerConstant(id));
    this.debug = new DebugInfo(module, context.readFile);
  }

  /** The body is translated later, by `finish`. */
  functionFor(id: number): Func {
    let fn = this.functions.get(id);
    if (!fn) {
      const linkage = this.module.linkageOf(id);
      // A kernel's own `Func` takes its name, so the function that other code calls must not be linked too.
      const isKernel = linkage && this.module.entryPoints.has(linkage.name);
      const name = linkage?.name ?? this.module.nameOf(id) ?? `function${id}`;
      fn = this.createFunction(
        id,
        isKernel ? `${name}.called` : name,
        linkage && !isKernel ? "linked" : "internal",
        false,
      );
      this.functions.set(id, fn);
    }
    return fn;
  }

  /** A kernel's entry point differs from a callee in that it reads struct arguments from constant memory. */
  createFunction(id: number, name: string, linkage: Linkage, isEntry: boolean): Func {
    const header = this.module.definition(id);
    const body = this.module.bodies.get(id) ?? malformed(`${idText(id)} is not a function`);
    const paramTypes = this.parametersOf(id).map((param) => this.valueType(param.typeId).ir);
    const result = this.types.get(header.typeId);
    const fn = isAggregate(result)
      ? createFunc(name, linkage, [PTR, ...paramTypes], VOID)
      : createFunc(name, linkage, paramTypes, result.ir);
    // DontInline is ignored: compilers put it on every function at -O0, and a call keeps code from being vectorised.
    if (header.at(0) & FUNCTION_CONTROL.Inline) fn.inline = "always";
    if (body.some(({ op }) => op === "Label")) {
      const sourceName = demangledName(this.module.nameOf(id) ?? name);
      this.pending.push(() => translateBody(this, fn, { header, body, sourceName, isEntry }));
    }
    return fn;
  }

  parametersOf(functionId: number): Instruction[] {
    const body = this.module.bodies.get(functionId) ?? [];
    const end = body.findIndex(({ op }) => op === "Label");
    return body.slice(0, end < 0 ? undefined : end).filter(({ op }) => op === "FunctionParameter");
  }

  valueType(typeId: number): SpirvType {
    const type = this.types.get(typeId);
    return type.kind === "void" ? malformed(`there are no values of type ${idText(typeId)}`) : type;
  }

  /** For an `OpVariable` in the global, constant or local space. */
  variableFor(inst: Instruction): Variable {
    const known = this.variables.get(inst.id);
    if (known) return known;
    const pointer = asPointer(this.types.get(inst.typeId));
    const { space } = pointer;
    if (space === "generic") return malformed(`variable ${idText(inst.id)} is in the generic storage class`);
    const type = this.types.pointeeOf(pointer);
    const linkage = space === "local" ? undefined : this.module.linkageOf(inst.id);
    const declared = this.debug.globalVariable(inst.id, type.sizeBytes);
    // LLVM begins the names of literals and of other objects that it makes up with a dot or two underscores.
    const ownName = demangledName(this.module.nameOf(inst.id) ?? "").replace(/^(\.|__const\.).*/, "");
    const variable: Variable = {
      ...declared,
      name: linkage?.name ?? declared?.name ?? ownName,
      hostName: this.module.hostNameOf(inst.id),
      space,
      sizeBytes: type.sizeBytes,
      alignBytes: this.alignmentOf(inst.id, type),
      linkage: linkage ? "linked" : "internal",
      // For `parallel_for_work_group`, DPC++ has every work-item construct the group's one copy of the kernel object.
      hasBenignRaces: space === "local" && ownName.includes("__SYCLKernel"),
    };
    this.variables.set(inst.id, variable);
    if (space !== "local" && linkage?.type !== "import") this.initialise(variable, inst.optional(1), type);
    return variable;
  }

  /** The constant memory that holds a constant struct or array. */
  constantData(inst: Instruction, type: SpirvType): Variable {
    let variable = this.variables.get(inst.id);
    if (!variable) {
      const { sizeBytes, alignBytes } = type;
      variable = { name: "", space: "constant", sizeBytes, alignBytes, linkage: "internal" };
      this.variables.set(inst.id, variable);
      this.initialise(variable, inst.id, type);
    }
    return variable;
  }

  alignmentOf(id: number, type: SpirvType): number {
    return Math.max(checkAlignment(this.module.decoration(id, DECORATION.Alignment) || 1), type.alignBytes);
  }

  /** The value of a constant, as far as it folds. */
  fold(id: number): Value {
    const fn = createFunc("constant", "internal", [], VOID);
    Builder.define(fn);
    return new FunctionTranslator(this, this.context.createFolder(fn)).value(id);
  }

  /** Zero-extended. */
  integerConstant(id: number): bigint {
    const value = integerValue(this.fold(id)) ?? malformed(`${idText(id)} is not an integer constant`);
    return BigInt.asUintN(asNumber(this.types.of(id), "int").bits, value);
  }

  /** Bounds the recursion through constants that are defined by other constants. */
  nested<T>(work: () => T): T {
    if (++this.depth > MAX_NESTING / 4) exceeds("the nesting of constants", `${MAX_NESTING / 4} levels`);
    const result = work();
    this.depth--;
    return result;
  }

  reserveData(sizeBytes: number): void {
    this.dataBytes += sizeBytes;
    if (this.dataBytes > MAX_INITIALISED_BYTES) exceeds("the initialised data", `${MAX_INITIALISED_BYTES} bytes`);
  }

  /** `steps` is work that makes no IR values but counts as operations, such as the arguments on a switch's edges. */
  checkSize(steps = 0): void {
    this.steps += steps;
    if (countCreated() - this.firstValue + this.steps > MAX_LOWERED_VALUES) {
      exceeds("the code", `${MAX_LOWERED_VALUES} operations`);
    }
  }

  /** Drains the worklist. */
  finish(): void {
    for (let task = this.pending.pop(); task; task = this.pending.pop()) task();
  }

  private initialise(variable: Variable, valueId: number | undefined, type: SpirvType): void {
    this.pending.push(() => {
      variable.initializer =
        valueId === undefined ? { bytes: new Uint8Array(), relocations: [] } : initialData(this, valueId, type);
    });
  }
}

export function checkAlignment(alignBytes: number): number {
  if (alignBytes > MAX_ALIGN_BYTES) exceeds("an alignment", `${MAX_ALIGN_BYTES} bytes`);
  return alignBytes > 0 && (alignBytes & (alignBytes - 1)) === 0
    ? alignBytes
    : malformed(`an alignment of ${alignBytes} is not a power of two`);
}
