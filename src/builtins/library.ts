// The built-in library: every table and every OpenCL C file, looked up by name on demand.

import { clangAtomicBuiltins } from "./clang/atomics.ts";
import bitsSource from "./clang/bits.cl?raw";
import { clangBitBuiltins } from "./clang/bits.ts";
import { clangMemoryBuiltins } from "./clang/memory.ts";
import overflowSource from "./clang/overflow.cl?raw";
import { clangOverflowBuiltins } from "./clang/overflow.ts";
import { indexDeclarations } from "./declarations.ts";
import { addressSpaceBuiltins } from "./functions/address-space.ts";
import { c11AtomicBuiltins, floatAtomicBuiltins, legacyAtomicBuiltins } from "./functions/atomic.ts";
import convertSource from "./functions/convert.cl?raw";
import { convertBuiltins } from "./functions/convert.ts";
import halfSource from "./functions/half.cl?raw";
import int128Source from "./functions/int128.cl?raw";
import integerSource from "./functions/integer.cl?raw";
import { bitFieldBuiltins, dotProductBuiltins, integerBuiltins } from "./functions/integer.ts";
import { relationalBuiltins } from "./functions/relational.ts";
import { shuffleBuiltins } from "./functions/shuffle.ts";
import { halfLoadBuiltins, halfStoreBuiltins, vectorDataBuiltins } from "./functions/vector-data.ts";
import asyncCopySource from "./groups/async-copy.cl?raw";
import { asyncCopyBuiltins } from "./groups/async-copy.ts";
import { extendedSubGroupBuiltins, subGroupBuiltins, workGroupBuiltins } from "./groups/collective.ts";
import subGroupSource from "./groups/sub-group.cl?raw";
import { synchronisationBuiltins } from "./groups/synchronisation.ts";
import workGroupSource from "./groups/work-group.cl?raw";
import workItemSource from "./groups/work-item.cl?raw";
import { workItemBuiltins } from "./groups/work-item.ts";
import addressingSource from "./image/addressing.cl?raw";
import { imageBuiltins } from "./image/image.ts";
import pixelSource from "./image/pixel.cl?raw";
import { mathBuiltins, mathSources } from "./math/index.ts";
import { type Builtin, type BuiltinLibrary, isPublicName } from "./overload.ts";
import printfSource from "./printf/printf.cl?raw";
import { printfBuiltins } from "./printf/printf.ts";
import { type BuiltinTable, expandRows } from "./table.ts";

export const builtinTables: readonly BuiltinTable[] = [
  workItemBuiltins,
  integerBuiltins,
  mathBuiltins,
  relationalBuiltins,
  convertBuiltins,
  vectorDataBuiltins,
  halfLoadBuiltins,
  halfStoreBuiltins,
  shuffleBuiltins,
  synchronisationBuiltins,
  addressSpaceBuiltins,
  asyncCopyBuiltins,
  legacyAtomicBuiltins,
  c11AtomicBuiltins,
  printfBuiltins,
  imageBuiltins,
  workGroupBuiltins,
  subGroupBuiltins,
  extendedSubGroupBuiltins,
  bitFieldBuiltins,
  dotProductBuiltins,
  floatAtomicBuiltins,
  clangBitBuiltins,
  clangOverflowBuiltins,
  clangMemoryBuiltins,
  clangAtomicBuiltins,
];

export const librarySources: readonly string[] = [
  asyncCopySource,
  convertSource,
  halfSource,
  int128Source,
  integerSource,
  subGroupSource,
  workGroupSource,
  workItemSource,
  addressingSource,
  pixelSource,
  printfSource,
  bitsSource,
  overflowSource,
  ...mathSources,
];

const expanded = new Map<string, Builtin>();
let publicNames: string[] | undefined;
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

  names() {
    publicNames ??= builtinTables.flatMap((table) => table.names()).filter(isPublicName);
    return publicNames;
  },

  declaration(name) {
    declarations ??= indexDeclarations(librarySources);
    return declarations.get(name);
  },
};
