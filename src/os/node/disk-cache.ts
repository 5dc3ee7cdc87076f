// A cache of blobs in a folder of the user's own.
//
// A file is named after the checksum of its key. It holds a checksum of the rest, the whole key and the blob, so
// keys that collide are told apart, and a file that a crash has truncated is not used. It appears by a rename, so
// concurrent writers do no harm. Blobs are machine code, so only a file that the user owns, and that no one else
// may write, is read. Files are spread over shards, each with its own bounds, so that storing one never lists the
// whole cache. The least recently used go first.

import * as fs from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import type { BlobParts, BlobStore } from "../environment.ts";
import { nodeModule } from "./lazy-modules.ts";

const FORMAT = "kernels-v1";
const CHECKSUM_BYTES = 8;
const SHARDS = 32;
const SHARD_LIMITS = { files: 128, bytes: 2 ** 23 };
/** The mode bit of a folder such as /tmp, where users make folders of their own. */
const STICKY = 0o1000;

export interface DiskCacheOptions {
  /** Only the same build finds an entry again. */
  readonly build: string;
  /** A whole number. Node's own digests take longer to load than a small kernel takes to compile. */
  checksum(bytes: Uint8Array): number;
  readonly folder?: string;
  readonly limits?: typeof SHARD_LIMITS;
}

export function openDiskCache({ build, checksum, folder, limits = SHARD_LIMITS }: DiskCacheOptions): BlobStore {
  return (keyParts) => {
    const key = concatenate([`${build} ${keyParts.map(({ length }) => length)}\n`, ...keyParts]);
    const name = checksum(key);
    const pathOf = (): string => join(folder ?? defaultFolder(), String(name % SHARDS), `${name}.bin`);
    return {
      read: () => {
        const file = ignoringFailure(() => readPrivateFile(pathOf()));
        const rest = file?.subarray(CHECKSUM_BYTES);
        if (!rest?.subarray(0, key.length).equals(key) || file?.readDoubleLE() !== checksum(rest)) return undefined;
        return rest.subarray(key.length);
      },
      write: (parts) =>
        ignoringFailure(() => {
          const file = concatenate([new Uint8Array(CHECKSUM_BYTES), key, ...parts]);
          if (file.length > limits.bytes) return;
          file.writeDoubleLE(checksum(file.subarray(CHECKSUM_BYTES)));
          writePrivateFile(pathOf(), file);
          evict(dirname(pathOf()), limits);
        }),
    };
  };
}

function defaultFolder(): string {
  const { XDG_CACHE_HOME = "", HOME } = process.env;
  const base = isAbsolute(XDG_CACHE_HOME) ? XDG_CACHE_HOME : join(HOME || nodeModule("os").homedir(), ".cache");
  return join(base, "cleat", FORMAT);
}

function concatenate(parts: BlobParts): Buffer {
  return Buffer.concat(
    parts.map((part) =>
      typeof part === "string" ? Buffer.from(part) : new Uint8Array(part.buffer, part.byteOffset, part.byteLength),
    ),
  );
}

/** A read-only or full disk only means compiling again. */
function ignoringFailure<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === undefined) throw error;
    return undefined;
  }
}

function readPrivateFile(path: string): Buffer | undefined {
  if (!fs.existsSync(path)) return undefined;
  const descriptor = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
  try {
    const { uid, mode } = fs.fstatSync(descriptor);
    if (uid !== process.geteuid?.() || (mode & 0o022) !== 0) return undefined;
    ignoringFailure(() => fs.futimesSync(descriptor, new Date(), new Date()));
    return fs.readFileSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

function writePrivateFile(path: string, bytes: Uint8Array): void {
  makePrivateFolder(dirname(path));
  // One that a crash leaves behind is evicted in its turn.
  const temporary = `${path}.${process.pid}`;
  fs.writeFileSync(temporary, bytes, { mode: 0o600, flag: "wx" });
  fs.renameSync(temporary, path);
}

/** Makes nothing inside another user's folder, as root would under `sudo -E`. */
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
    .filter((name) => /^\d+\.bin/.test(name))
    .map((name) => ({ path: join(shard, name), stats: fs.statSync(join(shard, name), { throwIfNoEntry: false }) }))
    .sort((a, b) => (b.stats?.mtimeMs ?? 0) - (a.stats?.mtimeMs ?? 0));
  let bytes = 0;
  for (const [index, { path, stats }] of files.entries()) {
    bytes += stats?.size ?? 0;
    if (index >= limits.files || bytes > limits.bytes) fs.rmSync(path, { force: true });
  }
}
