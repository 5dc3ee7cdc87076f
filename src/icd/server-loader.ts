// The script that Node is started on. It runs the server's bundle with V8's code cache, which spares
// parsing and compiling most of it, or writes that cache.

import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Script } from "node:vm";
import { codeCacheFile, nativeDigest, SERVER_BUNDLE_FILE, WARM_UP_FLAG } from "./installation.ts";
import type * as Main from "./server/main.ts";

const [nativeFolder, addresses, libraryDigest] = process.argv.slice(2);
const cachePath = join(nativeFolder, codeCacheFile());
const filename = join(__dirname, SERVER_BUNDLE_FILE);

function readCache(): Buffer | undefined {
  try {
    return readFileSync(cachePath);
  } catch {
    return undefined;
  }
}

// The bundle is ASCII, and one function expression; see scripts/build.ts.
const script = new Script(readFileSync(filename, "latin1"), { filename, cachedData: readCache() });
const server: typeof Main = script.runInThisContext()(require, filename, __dirname);

async function writeCache(): Promise<void> {
  try {
    await server.warmUp();
  } finally {
    const temporary = `${cachePath}.${process.pid}`;
    writeFileSync(temporary, script.createCachedData());
    renameSync(temporary, cachePath);
  }
}

if (addresses === WARM_UP_FLAG) void writeCache();
else server.serve(nativeFolder, addresses, libraryDigest === nativeDigest());
