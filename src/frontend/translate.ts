// The front end after the preprocessor: tokens in, a module of IR out.
//
//   parse/     reads the grammar, and calls semantic analysis for each construct
//   sema/      applies the language's rules, and builds the typed tree of tree.ts
//   evaluate/  evaluates constant expressions and static initialisers
//   warnings/  looks for likely mistakes in that tree
//   lower/     turns the tree into IR, keeping every variable, bound and location
//   types/     defines the types, their layout and their printing

import type { BuiltinLibrary } from "../builtins/overload.ts";
import type { Module } from "../ir/core/module.ts";
import type { Report } from "../support/diagnostic.ts";
import type { Target } from "../target/target.ts";
import type { LanguageOptions } from "./language-options.ts";
import { libraryInstances } from "./library-instances.ts";
import { FatalError } from "./limits.ts";
import { lowerModule, type Roots } from "./lower/module.ts";
import type { LoweringContext } from "./lower/unit.ts";
import { parseUnit } from "./parse/declarations.ts";
import { Sema, type SemaContext } from "./sema/sema.ts";
import type { Token } from "./token.ts";

export interface TranslationContext {
  readonly options: LanguageOptions;
  readonly target: Target;
  readonly library: BuiltinLibrary;
  readonly report: Report;
}

/** Parses and checks, which is all that an editor needs. Throws a `FatalError` if the unit exceeds a limit. */
export function checkUnit(tokens: readonly Token[], context: SemaContext): Sema {
  const sema = new Sema(context);
  parseUnit(tokens, sema);
  return sema;
}

/** Lowering can wait until it is known what is needed. It gives undefined if it reports that the code exceeds a limit. */
export type Lower = (roots: Roots, report: Report) => Module | undefined;

/** Returns undefined if it reported an error. */
export function translate(tokens: readonly Token[], context: TranslationContext): Lower | undefined {
  const { options, library, report } = context;
  const sema = withinLimits(report, () => checkUnit(tokens, { options, library, report }));
  return sema && sema.errorCount === 0 ? lowererFor(sema, context) : undefined;
}

function lowererFor(sema: Sema, { options, target, library }: TranslationContext): Lower {
  const relaxedMath = options.fastRelaxedMath;
  const instances = libraryInstances(library, target, relaxedMath);
  const lowering: LoweringContext = {
    target,
    relaxedMath,
    isLibrary: false,
    libraryFunction: (name, bindings) => instances.function(name, bindings),
  };
  return (roots, report) => withinLimits(report, () => lowerModule(sema, lowering, roots));
}

function withinLimits<T>(report: Report, work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof FatalError)) throw error;
    report(error.diagnostic);
    return undefined;
  }
}
