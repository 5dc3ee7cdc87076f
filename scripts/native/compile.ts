// Compiles the ICD library and the addon, so that they load on glibc 2.28 even if the compiler's own is newer.

import { execFile } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { LIBRARY_FILE } from "../../src/icd/install/installation.ts";
import { ADDON_FILE } from "../../src/os/node/addon.ts";

/** The C sources, the generated ones among them. */
export const SOURCES_FOLDER = "dist/c";

/** For this machine, with any flags of its own. */
export const HOST_COMPILER: readonly string[] = process.env.CC?.match(/\S+/g) ?? ["cc"];

// Without -Werror: a newer compiler may have new warnings. The tests build with it.
const FLAGS = "-std=gnu11 -O2 -Wall -Wextra -D_GNU_SOURCE -shared -fPIC -pthread -fvisibility=hidden".split(" ");

// The dispatch table must point to these functions, not to the loader's of the same names. The pool's
// threads and signal handlers outlive any dlclose.
const LINKER_FLAGS = ["-Wl,-Bsymbolic", "-Wl,-z,nodelete"];

// By version 2.34, glibc had moved these into libc.so.6, under new symbol versions. Linking with stub libraries of
// the old names leaves the references unversioned, and keeps the dependencies that an older glibc needs.
const MOVED_FUNCTIONS: Readonly<Record<string, readonly string[]>> = {
  "libdl.so.2": ["dlsym"],
  "libpthread.so.0": [
    "attr_getstack",
    "attr_setstacksize",
    "create",
    "detach",
    "getattr_np",
    "join",
    "kill",
    "mutex_timedlock",
    "mutex_trylock",
    "once",
    "setname_np",
    "sigmask",
  ].map((name) => `pthread_${name}`),
};

/** Rejects with the code ENOENT if there is no such compiler. */
export async function compileNative(output: string, [compiler, ...flags] = HOST_COMPILER): Promise<void> {
  const compile = (...args: string[]): Promise<unknown> => promisify(execFile)(compiler, [...flags, ...args]);
  const scratch = mkdtempSync(join(tmpdir(), "cleat-stubs-"));
  try {
    const stubs: string[] = [];
    for (const [name, functions] of Object.entries(MOVED_FUNCTIONS)) {
      const stub = join(scratch, name);
      writeFileSync(`${stub}.c`, functions.map((each) => `void ${each}(void) {}\n`).join(""));
      await compile("-w", "-shared", "-fPIC", "-nostdlib", `-Wl,-soname,${name}`, `${stub}.c`, "-o", stub);
      stubs.push(stub);
    }
    const link = (part: string, file: string): Promise<unknown> =>
      compile(
        ...FLAGS,
        ...LINKER_FLAGS,
        ...[part, "server", "pool", "os"].flatMap(sourcesOf),
        ...stubs,
        "-o",
        join(output, file),
      );
    await Promise.all([link("icd", LIBRARY_FILE), link("addon", ADDON_FILE)]);
  } finally {
    rmSync(scratch, { recursive: true });
  }
}

function sourcesOf(part: string): string[] {
  const folder = join(SOURCES_FOLDER, part);
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" });
  return names.flatMap((name) => (name.endsWith(".c") ? join(folder, name) : [])).sort();
}
