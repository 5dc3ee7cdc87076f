// Fills dist/prebuilds, which has a folder with the ICD library and the addon for each processor.

import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { LIBRARY_FILE } from "../../src/icd/install/installation.ts";
import { PREBUILDS_FOLDER, prebuildName } from "../../src/os/node/find-addon.ts";
import { compileNative, HOST_COMPILER } from "./compile.ts";
import { OLDEST_GLIBC_MINOR, requirementsOf } from "./elf.ts";

/** The processors that a package is for: GNU's name of each, by Node's. */
export const MACHINE_NAMES: Readonly<Record<string, string>> = { x64: "x86_64", arm64: "aarch64" };

const ROOT = join("dist", PREBUILDS_FOLDER);

export function prebuildFolder(arch: string): string {
  return join(ROOT, prebuildName(arch));
}

/** A library has the digest of its sources compiled in. */
export function removeStalePrebuilds(digest: string): void {
  for (const name of existsSync(ROOT) ? readdirSync(ROOT) : []) {
    const library = join(ROOT, name, LIBRARY_FILE);
    if (!existsSync(library) || !readFileSync(library).includes(digest)) rmSync(join(ROOT, name), { recursive: true });
  }
}

/** Compiles unless the folder is there. If there is no compiler, it gives a sentence that says so. */
export async function prebuild(arch: string): Promise<string | undefined> {
  const folder = prebuildFolder(arch);
  if (existsSync(folder)) return undefined;
  const compiler = arch === process.arch ? HOST_COMPILER : [`${MACHINE_NAMES[arch]}-linux-gnu-gcc`];
  const partial = `${folder}.new`;
  mkdirSync(partial, { recursive: true });
  try {
    await compileNative(partial, compiler);
    renameSync(partial, folder);
    return undefined;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
    return `there is no ICD library or addon for ${prebuildName(arch)}, since the C compiler '${compiler[0]}' was not found`;
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
}

/** Compiles for every processor. Gives a sentence for each way in which the result is less portable than it should be. */
export async function prebuildAll(): Promise<string[]> {
  const problems: string[] = [];
  for (const arch of Object.keys(MACHINE_NAMES)) {
    const missing = process.platform === "linux" || arch !== process.arch ? await prebuild(arch) : "this is not Linux";
    if (missing) problems.push(missing);
    for (const name of missing ? [] : readdirSync(prebuildFolder(arch))) {
      const path = join(prebuildFolder(arch), name);
      const { glibcMinor } = requirementsOf(path);
      if (glibcMinor > OLDEST_GLIBC_MINOR)
        problems.push(`${path} needs glibc 2.${glibcMinor}, not 2.${OLDEST_GLIBC_MINOR}`);
    }
  }
  return problems;
}
