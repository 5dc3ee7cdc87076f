// A cache of blobs in a folder of the user's own.
//
// A file holds the SHA-256 of its key and its blob, and then the blob. It appears by a rename, so concurrent
// writers do no harm, and the digest catches a file that a crash has truncated. Blobs are machine code, so only
// a file that the user owns, and that no one else may write, is read; the digest also ties it to its key.
// Files are spread over shards, each with its own bounds, so that storing one never lists the whole cache.
// The least recently used go first.

import * as fs from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import type { BlobStore } from "../environment.ts";
import { nodeModule } from "./lazy-modules.ts";

const FORMAT = "kernels-v1";
const DIGEST_BYTES = 32;
const SHARDS = 64;
/** The mode bit of a folder such as /tmp, where users make folders of their own. */
const STICKY = 0o1000;
const SHARD_LIMITS = { files: 64, bytes: 2 ** 22 };

export function defaultCacheFolder(): string {
  const { XDG_CACHE_HOME = "" } = process.env;
  const base = isAbsolute(XDG_CACHE_HOME) ? XDG_CACHE_HOME : join(nodeModule("os").homedir(), ".cache");
  return join(base, "cleat", FORMAT);
}

/** `folderOf` is first called when the cache is used. Only the same `build` finds an entry again. */
export function openDiskCache(build: string, folderOf = defaultCacheFolder, limits = SHARD_LIMITS): BlobStore {
  let folder: string | undefined;
  const pathOf = (key: string): string => {
    folder ??= folderOf();
    return join(folder, String(Number.parseInt(key.slice(0, 2), 16) % SHARDS), key);
  };
  return {
    keyOf: (parts) => sha256([build, parts.map(({ length }) => length).join(), ...parts]).toString("hex"),
    read: (key) => ignoringFailure(() => read(pathOf(key), key)),
    write: (key, parts) =>
      ignoringFailure(() => {
        const blob = Buffer.concat(parts.map((part) => Buffer.from(part)));
        if (blob.length > limits.bytes) return;
        write(pathOf(key), Buffer.concat([sha256([key, blob]), blob]));
        evict(dirname(pathOf(key)), limits);
      }),
  };
}

/** A missing, read-only or full disk only means compiling again. */
function ignoringFailure<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === undefined) throw error;
    return undefined;
  }
}

function sha256(parts: readonly (string | NodeJS.ArrayBufferView)[]): Buffer {
  return parts.reduce((hash, part) => hash.update(part), nodeModule("crypto").createHash("sha256")).digest();
}

function isPrivate({ uid, mode }: fs.Stats): boolean {
  return uid === process.geteuid?.() && (mode & 0o022) === 0;
}

function read(path: string, key: string): Uint8Array | undefined {
  const descriptor = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK);
  try {
    if (!isPrivate(fs.fstatSync(descriptor))) return undefined;
    const file = fs.readFileSync(descriptor);
    const blob = file.subarray(DIGEST_BYTES);
    if (!sha256([key, blob]).equals(file.subarray(0, DIGEST_BYTES))) return undefined;
    ignoringFailure(() => fs.futimesSync(descriptor, new Date(), new Date()));
    return blob;
  } finally {
    fs.closeSync(descriptor);
  }
}

function write(path: string, bytes: Uint8Array): void {
  makePrivateFolder(dirname(path));
  // One that a crash leaves behind is evicted in its turn.
  const temporary = `${path}.${process.pid}`;
  fs.writeFileSync(temporary, bytes, { mode: 0o600, flag: "wx" });
  fs.renameSync(temporary, path);
}

/** Makes nothing inside another user's folder, as root would under `sudo -E`, and evicts nothing there. */
function makePrivateFolder(folder: string): void {
  const stats = fs.statSync(folder, { throwIfNoEntry: false });
  if (!stats) {
    makePrivateFolder(dirname(folder));
    ignoringFailure(() => fs.mkdirSync(folder, 0o700));
  } else if (stats.uid !== process.geteuid?.() && (stats.mode & STICKY) === 0) {
    throw Object.assign(new Error(`${folder} is another user's`), { code: "EACCES" });
  }
}

function evict(shard: string, limits: typeof SHARD_LIMITS): void {
  const files = fs
    .readdirSync(shard)
    .filter((name) => /^[\da-f]{64}/.test(name))
    .map((name) => ({ path: join(shard, name), stats: fs.statSync(join(shard, name), { throwIfNoEntry: false }) }))
    .sort((a, b) => (b.stats?.mtimeMs ?? 0) - (a.stats?.mtimeMs ?? 0));
  let bytes = 0;
  for (const [index, { path, stats }] of files.entries()) {
    bytes += stats?.size ?? 0;
    if (index >= limits.files || bytes > limits.bytes) fs.rmSync(path, { force: true });
  }
}
