// Installs a copy of the prebuilt ICD library and addon, with the paths that native/icd/paths.c has placeholders for.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ADDON_FILE } from "../../os/node/addon.ts";
import { LIBRARY_FILE } from "./installation.ts";

export interface LibraryPaths {
  readonly node: string;
  readonly server: string;
  /** Where the copy will be when it is used. */
  readonly folder: string;
}

/** Each placeholder has room for the longest path that the system allows. */
export function copyLibrary(from: string, to: string, paths: LibraryPaths): void {
  const library = readFileSync(join(from, LIBRARY_FILE));
  for (const [name, path] of Object.entries(paths)) {
    library.write(`${path}\0`, library.indexOf(`@CLEAT_${name.toUpperCase()}@`));
  }
  writeFileSync(join(to, LIBRARY_FILE), library, { mode: 0o755 });
  writeFileSync(join(to, ADDON_FILE), readFileSync(join(from, ADDON_FILE)), { mode: 0o755 });
}
