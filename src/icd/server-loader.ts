// The script that Node is started on. It runs the server's bundle with V8's code cache, which spares
// parsing and compiling most of it, or writes that cache. V8 trusts the cache's contents, and crashes
// on a damaged one, so the file starts with a checksum of the rest.

import { readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Script } from "node:vm";
import { type Addon, loadAddon } from "../os/node/addon.ts";
import { nodeModule } from "../os/node/lazy-modules.ts";
import {
  CHECKSUM_BYTES,
  COMPILER_THREAD_FLAG,
  codeCacheFile,
  nativeDigest,
  SERVER_BUNDLE_FILE,
  serverDigest,
  WARM_UP_FLAG,
} from "./install/installation.ts";
import type * as Main from "./server/main.ts";

const args = process.argv.slice(2);
const [nativeFolder, flag] = args;
const cachePath = join(nativeFolder, codeCacheFile());
const filename = join(__dirname, SERVER_BUNDLE_FILE);
let addon: Addon | undefined;

function checksum(bytes: Uint8Array): number {
  addon ??= loadAddon(nativeFolder);
  return addon.checksum(bytes);
}

function readCache(): Buffer | undefined {
  try {
    const file = readFileSync(cachePath);
    const data = file.subarray(CHECKSUM_BYTES);
    if (data.length > 0 && file.readDoubleLE() === checksum(data)) return data;
    // The next `cleat` command makes it again.
    rmSync(cachePath);
  } catch {
    // The server works without it.
  }
  return undefined;
}

const isCompilerThread = flag === COMPILER_THREAD_FLAG;
const codeCache: Uint8Array | undefined = isCompilerThread ? nodeModule("worker_threads").workerData : readCache();
// The bundle is ASCII, and one function expression; see scripts/build.ts.
const script = new Script(readFileSync(filename, "latin1"), { filename, cachedData: codeCache });
const server: typeof Main = script.runInThisContext()(require, filename, __dirname);

async function writeCache(): Promise<void> {
  try {
    await server.warmUp(loadAddon(nativeFolder));
  } finally {
    const temporary = `${cachePath}.${process.pid}`;
    const data = script.createCachedData();
    const head = Buffer.alloc(CHECKSUM_BYTES);
    head.writeDoubleLE(checksum(data));
    writeFileSync(temporary, Buffer.concat([head, data]), { mode: 0o644 });
    renameSync(temporary, cachePath);
  }
}

const bundle = { digest: serverDigest(), checksum, loaderPath: __filename, codeCache };
if (isCompilerThread) server.runCompilerThread();
else if (flag === WARM_UP_FLAG) void writeCache();
else server.serve(args, nativeDigest(), bundle);
