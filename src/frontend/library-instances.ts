// Instantiates the built-in library's templates on demand, one declaration at a time.
//
// A declaration is a template: its bindings, such as `{ T: "uint" }`, are macros while it is compiled. Any name that
// it uses and has not declared is another declaration, compiled with the same bindings. An instance records the
// identifiers that it mentions, directly or through its callees, and is reused for every later request whose bindings
// agree on those. So a helper that never mentions `T` exists once. Instances are never edited, and last as long as
// the process.

import type { Bindings, BuiltinLibrary } from "../builtins/overload.ts";
import type { Func } from "../ir/core/module.ts";
import { assert, InternalError } from "../support/assert.ts";
import type { Diagnostic } from "../support/diagnostic.ts";
import { SourceFile } from "../support/source.ts";
import type { Target } from "../target/target.ts";
import { UnitLowering } from "./lower/unit.ts";
import { parseUnit } from "./parse/declarations.ts";
import { preprocessLibrary } from "./preprocess/preprocess.ts";
import { Sema } from "./sema/sema.ts";
import type { Declared } from "./symbols.ts";

interface Instance {
  readonly declared: Declared;
  readonly bindings: Bindings;
  readonly mentions: ReadonlySet<string>;
}

const IDENTIFIER = /[A-Za-z_]\w*/g;
const LIBRARY_OPTIONS = { version: 300, singlePrecisionConstant: false, warningFlags: ["no-everything"] };

const caches = new WeakMap<BuiltinLibrary, Map<string, LibraryInstances>>();

export function libraryInstances(library: BuiltinLibrary, target: Target, relaxedMath: boolean): LibraryInstances {
  const byTarget = caches.get(library) ?? new Map<string, LibraryInstances>();
  caches.set(library, byTarget);
  const key = JSON.stringify([target, relaxedMath]);
  const instances = byTarget.get(key) ?? new LibraryInstances(library, target, relaxedMath);
  byTarget.set(key, instances);
  return instances;
}

class LibraryInstances {
  private readonly library: BuiltinLibrary;
  private readonly unit: UnitLowering;
  private readonly instances = new Map<string, Instance[]>();
  /** The names being compiled, which stops a declaration from instantiating itself recursively. */
  private readonly inProgress = new Set<string>();

  constructor(library: BuiltinLibrary, target: Target, relaxedMath: boolean) {
    this.library = library;
    this.unit = new UnitLowering({
      target,
      relaxedMath,
      isLibrary: true,
      libraryFunction: (name, bindings) => this.declare(name, bindings),
    });
  }

  /** The function, with its body and those of all its callees lowered. */
  function(name: string, bindings: Bindings): Func {
    const fn = this.declare(name, bindings);
    this.unit.finish();
    return fn;
  }

  private declare(name: string, bindings: Bindings): Func {
    const declared = this.find(name, bindings)?.declared;
    assert(declared?.kind === "functions", `the library has no function '${name}'`);
    return this.unit.functionFor(declared.overloads[0]);
  }

  private find(name: string, bindings: Bindings): Instance | undefined {
    const known = this.instances.get(name) ?? [];
    const shared = known.find((instance) => isReusable(instance, bindings));
    if (shared || this.inProgress.has(name)) return shared;
    const text = this.library.declaration(name);
    if (text === undefined) return undefined;
    this.inProgress.add(name);
    try {
      const instance = this.compile(name, text, bindings);
      this.instances.set(name, [...known, instance]);
      return instance;
    } finally {
      this.inProgress.delete(name);
    }
  }

  private compile(name: string, text: string, bindings: Bindings): Instance {
    const mentions = new Set<string>(text.match(IDENTIFIER));
    for (const mentioned of mentions) {
      if (Object.hasOwn(bindings, mentioned))
        for (const word of bindings[mentioned].match(IDENTIFIER) ?? []) mentions.add(word);
    }
    const used = new Map<string, Declared | undefined>();
    const findInLibrary = (wanted: string): Declared | undefined => {
      if (!used.has(wanted)) {
        const instance = this.find(wanted, bindings);
        for (const mentioned of instance?.mentions ?? []) mentions.add(mentioned);
        used.set(wanted, instance?.declared);
      }
      return used.get(wanted);
    };
    const report = (diagnostic: Diagnostic): void => {
      if (diagnostic.severity === "error") throw libraryError(name, bindings, diagnostic);
    };

    const { target, relaxedMath } = this.unit.context;
    const tokens = preprocessLibrary(new SourceFile(name, text), bindings, { target, relaxedMath, report });
    const sema = new Sema({ options: LIBRARY_OPTIONS, library: this.library, report, findInLibrary });
    parseUnit(tokens, sema);
    const declared = sema.linked.get(name) ?? sema.fileScope.names.get(name);
    assert(declared, `the library's text for '${name}' does not declare it`);
    const values = Object.keys(bindings).flatMap((key) =>
      mentions.has(key) ? bindings[key].replace(/\W+/g, "_") : [],
    );
    const irName = [name, ...values].join(".");
    if (declared.kind === "functions") {
      for (const symbol of declared.overloads) this.unit.functionFor(symbol, irName).instanceOf = { name, bindings };
    }
    return { declared, bindings, mentions };
  }
}

function isReusable({ bindings, mentions }: Instance, wanted: Bindings): boolean {
  for (const key in bindings) if (bindings[key] !== wanted[key] && mentions.has(key)) return false;
  for (const key in wanted) if (bindings[key] === undefined && mentions.has(key)) return false;
  return true;
}

function libraryError(name: string, bindings: Bindings, { message, span, hint }: Diagnostic): InternalError {
  const line = span ? ` at \`${span.file.position(span.start).lineText.trim()}\`` : "";
  return new InternalError(
    `in the library's '${name}' with ${JSON.stringify(bindings)}${line}: ${message}${hint ? ` (${hint})` : ""}`,
  );
}
