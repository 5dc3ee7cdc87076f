// The routines that instrumented code calls. They are compiled as the built-in library is, one
// declaration at a time on first use, and may use its declarations.

import { indexDeclarations } from "../../../builtins/declarations.ts";
import { builtinLibrary } from "../../../builtins/library.ts";
import type { Bindings, BuiltinLibrary } from "../../../builtins/overload.ts";
import { libraryInstances } from "../../../frontend/library-instances.ts";
import type { Func } from "../../../ir/core/module.ts";
import type { Target } from "../../../target/target.ts";
import { CONSTANTS, TYPEDEFS } from "../layout.ts";
import { KERNEL_KINDS, PROBLEM_CODES } from "../problems.ts";
import accessSource from "./access.cl?raw";
import copiesSource from "./copies.cl?raw";
import deadlockSource from "./deadlock.cl?raw";
import groupSource from "./group.cl?raw";
import imagesSource from "./images.cl?raw";
import orderingSource from "./ordering.cl?raw";
import racesSource from "./races.cl?raw";

const VALUES: Readonly<Record<string, number>> = {
  ...CONSTANTS,
  ...PROBLEM_CODES,
  KINDS_PER_SITE: KERNEL_KINDS.length,
};
let declarations: Map<string, string> | undefined;

function expand(word: string): string {
  // These routines reach local and private memory through global pointers. Only a call hides that from the optimiser.
  if (word === "OUTLINED") return "__attribute__((noinline))";
  return word in VALUES ? `${VALUES[word]}u` : word;
}

const library: BuiltinLibrary = {
  builtin: (name) => builtinLibrary.builtin(name),
  declaration(name) {
    declarations ??= indexDeclarations([
      accessSource,
      copiesSource,
      deadlockSource,
      groupSource,
      imagesSource,
      orderingSource,
      racesSource,
    ]);
    const own = declarations.get(name)?.replace(/\b[A-Z][A-Z_]+\b/g, expand);
    return own ?? TYPEDEFS.get(name) ?? builtinLibrary.declaration(name);
  },
};

export function runtimeHelper(name: string, target: Target, bindings: Bindings = {}): Func {
  return libraryInstances(library, target, false).function(name, bindings);
}
