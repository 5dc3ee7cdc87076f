// Makes the ICD ready on first use, since npm may have run no install script: a copy of the library that knows where
// this Node.js and the server are, a folder that names it to the loader, and V8's code cache for the server.

import { accessSync, constants, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findPrebuild } from "../../os/node/find-addon.ts";
import { copyLibrary } from "./copy-library.ts";
import { generatedFolder } from "./generated-folder.ts";
import { codeCacheFile, LIBRARY_FILE, nativeDigest, SERVER_LOADER_FILE, WARM_UP_FLAG } from "./installation.ts";

export const ICD_FILE = "cleat.icd";
const VENDORS_FOLDER = "vendors";

export interface Icd {
  /** Holds the library, the addon and the code cache. */
  readonly folder: string;
  readonly library: string;
  /** A folder for OCL_ICD_VENDORS that names Cleat alone. */
  readonly vendors: string;
}

/** `dist` is the package's folder of that name. Throws an error that tells the user what is missing. */
export async function prepareIcd(dist: string): Promise<Icd> {
  const node = process.execPath;
  const prebuild = findPrebuild(dist);
  const folder = generatedFolder(dist, process.arch, [nativeDigest(), node, dist], (scratch, folder) => {
    copyLibrary(prebuild, scratch, { node, server: join(dist, SERVER_LOADER_FILE), folder });
    mkdirSync(join(scratch, VENDORS_FOLDER));
    writeFileSync(join(scratch, VENDORS_FOLDER, ICD_FILE), `${join(folder, LIBRARY_FILE)}\n`);
  });
  await ensureCodeCache(dist, folder);
  return { folder, library: join(folder, LIBRARY_FILE), vendors: join(folder, VENDORS_FOLDER) };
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
