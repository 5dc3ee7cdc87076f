// A tool's runtime library: the helpers, in OpenCL C, that its instrumented kernels call. They are compiled
// like the built-in library, one declaration at a time on first use, and may use its declarations.
//
// A `global` or `local` pointer in a helper must point to the tool's own memory, since accesses through it
// get the alias class `shadow`. The program's memory is reached through generic pointers.

import { indexDeclarations } from "../../builtins/declarations.ts";
import { builtinLibrary } from "../../builtins/library.ts";
import type { Bindings, BuiltinLibrary } from "../../builtins/overload.ts";
import { libraryInstances } from "../../frontend/library-instances.ts";
import type { Builder, Operand } from "../../ir/core/builder.ts";
import { constant, type Func, type Value } from "../../ir/core/module.ts";
import type { Access } from "../../ir/core/ops.ts";
import { I64, PTR, type Type } from "../../ir/core/types.ts";
import type { Target } from "../../target/target.ts";
import type { Records } from "./records.ts";

export interface RuntimeSources {
  /** In the layout that builtins/declarations.ts describes. `OUTLINED` marks a helper that is not to be inlined. */
  readonly files: readonly string[];
  readonly records: Records;
  /** Each is a `uint` in the files. */
  readonly constants: Readonly<Record<string, number>>;
}

export class RuntimeLibrary implements BuiltinLibrary {
  private readonly sources: RuntimeSources;
  private readonly classified = new WeakSet<Func>();
  private declarations: Map<string, string> | undefined;

  constructor(sources: RuntimeSources) {
    this.sources = sources;
  }

  helper(name: string, target: Target, bindings: Bindings = {}): Func {
    const fn = libraryInstances(this, target, false).function(name, bindings);
    this.setAliasClasses(fn);
    return fn;
  }

  builtin(name: string): ReturnType<BuiltinLibrary["builtin"]> {
    return builtinLibrary.builtin(name);
  }

  names(): readonly string[] {
    return builtinLibrary.names();
  }

  declaration(name: string): string | undefined {
    const { files, records, constants } = this.sources;
    this.declarations ??= indexDeclarations(files);
    const own = this.declarations.get(name)?.replace(/\b[A-Z][A-Z_]+\b/g, (word) => {
      if (word === "OUTLINED") return "__attribute__((noinline))";
      return Object.hasOwn(constants, word) ? `${constants[word]}u` : word;
    });
    return own ?? records.typedefs.get(name) ?? builtinLibrary.declaration(name);
  }

  private setAliasClasses(fn: Func): void {
    if (this.classified.has(fn)) return;
    this.classified.add(fn);
    const classify = (access: Access): Access =>
      access.space === "global" || access.space === "local" ? { ...access, aliasClass: "shadow" } : access;
    for (const inst of fn.blocks.flatMap(({ insts }) => insts)) {
      if (inst.op === "call") this.setAliasClasses(inst.attr);
      else if (inst.op === "load" || inst.op === "store") inst.attr = classify(inst.attr);
      else if (inst.op === "clear") inst.attr = { ...inst.attr, to: classify(inst.attr.to) };
      else if (inst.op === "copy")
        inst.attr = { ...inst.attr, to: classify(inst.attr.to), from: classify(inst.attr.from) };
    }
  }
}

/** Converts numbers, integers and pointers to the types of the helper's parameters. */
export function callHelper(build: Builder, helper: Func, args: readonly Operand[]): Value {
  const convert = (arg: Operand, type: Type): Value => {
    if (typeof arg !== "object") return constant(type, arg);
    if (arg.type === type) return arg;
    return build.resize(arg.type === PTR ? build.convert("ptrtoint", arg, I64) : arg, type, false);
  };
  return build.call(
    helper,
    args.map((arg, index) => convert(arg, helper.paramTypes[index])),
  );
}
