// Compiles the ICD library and the addon with the system's C compiler.

import { execFile } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { ADDON_FILE } from "../../os/node/addon.ts";
import { LIBRARY_FILE, SERVER_LOADER_FILE, SOURCES_FOLDER } from "./installation.ts";

export interface NativeBuild {
  readonly dist: string;
  readonly output: string;
  /** Where `output` will be when the library is used. */
  readonly finalFolder: string;
  /** What the library starts the server with. By default, this Node. */
  readonly node?: string;
  readonly flags?: readonly string[];
}

// Without -Werror: a user's newer compiler may have new warnings. The tests build with it.
const FLAGS = "-std=gnu11 -O2 -Wall -Wextra -D_GNU_SOURCE -shared -fPIC -pthread -fvisibility=hidden".split(" ");

// The dispatch table must point to these functions, not to the loader's of the same names. The pool's
// threads and signal handlers outlive any dlclose.
const LINKER_FLAGS = ["-Wl,-Bsymbolic", "-Wl,-z,nodelete"];

export async function compileNative(build: NativeBuild): Promise<void> {
  const { dist, output, finalFolder, node = process.execPath, flags = [] } = build;
  const sources = (part: string): string[] =>
    [part, "pool", "os"].flatMap((name) => {
      const folder = join(dist, SOURCES_FOLDER, name);
      return readdirSync(folder, { recursive: true, encoding: "utf8" }).flatMap((file) =>
        file.endsWith(".c") ? join(folder, file) : [],
      );
    });
  const paths = { NODE: node, SERVER: join(dist, SERVER_LOADER_FILE), NATIVE_FOLDER: finalFolder };
  const results = await Promise.allSettled([
    compile([
      ...flags,
      ...Object.entries(paths).map(([name, path]) => `-DCLEAT_${name}=${stringLiteral(path)}`),
      ...sources("icd"),
      ...["-o", join(output, LIBRARY_FILE)],
    ]),
    compile([...flags, ...sources("addon"), "-o", join(output, ADDON_FILE)]),
  ]);
  for (const result of results) {
    if (result.status === "rejected") throw result.reason;
  }
}

function stringLiteral(text: string): string {
  return `"${[...Buffer.from(text)].map((byte) => `\\${byte.toString(8)}`).join("")}"`;
}

function compile(args: readonly string[]): Promise<void> {
  const [compiler, ...ownFlags] = process.env.CC?.match(/\S+/g) ?? ["cc"];
  return new Promise((resolve, reject) => {
    execFile(compiler, [...ownFlags, ...FLAGS, ...LINKER_FLAGS, ...args], (error, _stdout, stderr) => {
      if (!error) resolve();
      else reject(new Error(error.code === "ENOENT" ? missing(compiler) : failed(compiler, stderr || error.message)));
    });
  });
}

function missing(compiler: string): string {
  return (
    `a C compiler is needed once, to build the OpenCL library, and '${compiler}' was not found. ` +
    "Install one (on Debian or Ubuntu: apt-get install gcc libc6-dev), or name yours in CC."
  );
}

function failed(compiler: string, output: string): string {
  return `'${compiler}' could not build the OpenCL library:\n${output.trimEnd()}`;
}
