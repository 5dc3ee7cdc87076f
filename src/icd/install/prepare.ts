// Finds the compiled parts of the ICD, and builds them on first use: npm may have skipped install
// scripts. They go inside the package if it can be written to, and otherwise in the user's cache.

import { accessSync, constants, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { nativeFolderName } from "../../os/node/find-addon.ts";
import { messageOf } from "../../support/message-of.ts";
import { codeCacheFile, LIBRARY_FILE, SERVER_LOADER_FILE, WARM_UP_FLAG } from "./installation.ts";
import { privateFolder } from "./private-folder.ts";

export const ICD_FILE = "cleat.icd";
const VENDORS_FOLDER = "vendors";
const INTERRUPTS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export interface Icd {
  /** Holds the library, the addon and the code cache. */
  readonly folder: string;
  readonly library: string;
  /** A folder for OCL_ICD_VENDORS that names Cleat alone. */
  readonly vendors: string;
}

/** `dist` is the package's folder of that name. Throws an error that tells the user what is missing. */
export async function prepareIcd(dist: string): Promise<Icd> {
  if (process.platform !== "linux" || !process.arch.endsWith("64")) {
    throw new Error("running OpenCL programs needs 64-bit Linux; 'cleat build' and the library work everywhere");
  }
  const name = nativeFolderName(dist);
  const inPackage = join(dist, "native", name);
  const folder = existsSync(inPackage) ? inPackage : await findOrBuild(dist, name);
  await ensureCodeCache(dist, folder);
  return { folder, library: join(folder, LIBRARY_FILE), vendors: join(folder, VENDORS_FOLDER) };
}

async function findOrBuild(dist: string, name: string): Promise<string> {
  const problems: string[] = [];
  for (const makeParent of [() => packageFolder(dist), cacheFolder, temporaryFolder]) {
    let folder: string;
    let scratch: string;
    try {
      folder = join(await makeParent(), name);
      if (existsSync(folder)) return folder;
      scratch = mkdtempSync(`${folder}.`);
    } catch (error) {
      problems.push(messageOf(error));
      continue;
    }
    await build(dist, scratch, folder);
    return folder;
  }
  const advice = "there is nowhere to build the OpenCL library; set XDG_CACHE_HOME to a folder that you can write to";
  throw new Error([advice, ...problems].join("\n  "));
}

function packageFolder(dist: string): string {
  const folder = join(dist, "native");
  mkdirSync(folder, { recursive: true, mode: 0o755 });
  return folder;
}

async function cacheFolder(): Promise<string> {
  const { homedir } = await import("node:os");
  const { XDG_CACHE_HOME } = process.env;
  const cache = XDG_CACHE_HOME?.startsWith("/") ? XDG_CACHE_HOME : join(homedir(), ".cache");
  return privateFolder(join(cache, "cleat", "icd"));
}

/** For a user without a home, as in many containers. */
async function temporaryFolder(): Promise<string> {
  const { tmpdir } = await import("node:os");
  return privateFolder(resolve(tmpdir(), `cleat-${process.geteuid?.()}`));
}

/** Several processes may do this at once. The folder appears whole, and the first to finish wins. */
async function build(dist: string, scratch: string, folder: string): Promise<void> {
  const removeScratch = (): void => rmSync(scratch, { recursive: true, force: true });
  const interrupted = (signal: NodeJS.Signals): void => {
    removeScratch();
    process.kill(process.pid, signal);
  };
  for (const signal of INTERRUPTS) process.once(signal, interrupted);
  // Whatever the user's mask, nobody else may change what is built.
  const mask = process.umask(0o022);
  try {
    const { compileNative } = await import("./compile-native.ts");
    const built = join(scratch, "built");
    mkdirSync(join(built, VENDORS_FOLDER), { recursive: true });
    await compileNative({ dist, output: built, finalFolder: folder });
    writeFileSync(join(built, VENDORS_FOLDER, ICD_FILE), `${join(folder, LIBRARY_FILE)}\n`);
    renameSync(built, folder);
  } catch (error) {
    if (!existsSync(folder)) throw error;
  } finally {
    process.umask(mask);
    removeScratch();
    for (const signal of INTERRUPTS) process.off(signal, interrupted);
  }
}

/** The server works without it, only slower, so no failure here matters. */
async function ensureCodeCache(dist: string, folder: string): Promise<void> {
  if (existsSync(join(folder, codeCacheFile())) || !isWritable(folder)) return;
  const { spawnSync } = await import("node:child_process");
  // V8 refuses a cache that was made under other flags, and the server runs without NODE_OPTIONS.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("NODE_")));
  spawnSync(process.execPath, [join(dist, SERVER_LOADER_FILE), folder, WARM_UP_FLAG], { env, stdio: "ignore" });
}

function isWritable(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
