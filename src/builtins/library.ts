// The built-in library: every table and every OpenCL C file, looked up by name on demand.

import { indexDeclarations } from "./declarations.ts";
import halfSource from "./half.cl?raw";
import { mathBuiltins, mathSources } from "./math/index.ts";
import type { Builtin, BuiltinLibrary } from "./overload.ts";
import { type BuiltinTable, expandRows } from "./table.ts";

export const builtinTables: readonly BuiltinTable[] = [mathBuiltins];

export const librarySources: readonly string[] = [halfSource, ...mathSources];

const expanded = new Map<string, Builtin>();
let declarations: Map<string, string> | undefined;

export const builtinLibrary: BuiltinLibrary = {
  builtin(name) {
    const known = expanded.get(name);
    if (known) return known;
    const rows = builtinTables.flatMap((table) => table.rows(name));
    if (rows.length === 0) return undefined;
    const builtin = expandRows(name, rows);
    expanded.set(name, builtin);
    return builtin;
  },

  declaration(name) {
    declarations ??= indexDeclarations(librarySources);
    return declarations.get(name);
  },
};
