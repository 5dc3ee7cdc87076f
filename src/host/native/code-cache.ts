// Compiled libraries on disk, by the digest of all that went into them.
//
// An entry is the library, and then the SHA-256 of its key and itself in hexadecimal, which the
// dynamic loader ignores. It appears by a rename, so it is whole or absent. Entries are spread over
// 16 folders, each with its own bound, so that storing one never has to look at the whole cache.
// The least recently used go first.

import * as fs from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { nodeModule } from "../lazy-modules.ts";

const FORMAT = "native-v1";
const DIGEST_BYTES = 64;
const SHARDS = 16;
const MAX_BYTES = 2 ** 27;
const WORK_FOLDER = "work";
/** A work folder this old belongs to a process that was killed. */
const STALE_MILLISECONDS = 3600_000;

/** For a shell: turns `$file`, in a work folder, into the entry for `$key` at the path `$entry`. */
export const STORE_COMMAND =
  'sum=$({ printf %s "$key"; cat "$file"; } | sha256sum) && printf %.64s "$sum" >> "$file" && mv -f "$file" "$entry"';

export function defaultCacheFolder(): string {
  const { XDG_CACHE_HOME = "" } = process.env;
  return join(
    isAbsolute(XDG_CACHE_HOME) ? XDG_CACHE_HOME : join(nodeModule("os").homedir(), ".cache"),
    "cleat",
    FORMAT,
  );
}

function sha256(...parts: (string | Uint8Array)[]): string {
  return parts.reduce((hash, part) => hash.update(part), nodeModule("crypto").createHash("sha256")).digest("hex");
}

export function cacheKey(...inputs: string[]): string {
  return sha256(...inputs.map((input) => `${input.length}:${input}`));
}

export class CodeCache {
  readonly folder: string;
  private readonly maxBytes: number;

  /** Throws if the folder cannot be made, or if another user could put code in it. */
  constructor(folder: string, maxBytes = MAX_BYTES) {
    this.folder = folder;
    this.maxBytes = maxBytes;
    try {
      fs.mkdirSync(join(folder, WORK_FOLDER), { recursive: true, mode: 0o700 });
      fs.accessSync(folder, fs.constants.W_OK);
    } catch (cause) {
      throw new Error(`cannot write to ${folder}; set XDG_CACHE_HOME to a folder of your own`, { cause });
    }
    const { uid, mode } = fs.statSync(folder);
    if (uid !== process.geteuid?.() || (mode & 0o022) !== 0) {
      throw new Error(`other users can write to ${folder}; remove it, or set XDG_CACHE_HOME`);
    }
  }

  /** The path of an entry that is there and undamaged. */
  find(key: string): string | undefined {
    const path = this.pathOf(key);
    try {
      const bytes = fs.readFileSync(path);
      const digest = bytes.subarray(-DIGEST_BYTES).toString("latin1");
      if (sha256(key, bytes.subarray(0, -DIGEST_BYTES)) !== digest) return undefined;
      fs.utimesSync(path, new Date(), new Date());
      return path;
    } catch {
      return undefined;
    }
  }

  /** An empty folder on the cache's file system, which the caller removes. */
  createWorkFolder(): string {
    const parent = join(this.folder, WORK_FOLDER);
    for (const { path, mtimeMs } of list(parent)) {
      if (Date.now() - mtimeMs > STALE_MILLISECONDS) fs.rmSync(path, { recursive: true, force: true });
    }
    return fs.mkdtempSync(`${parent}/`);
  }

  /** Gives the path that the entry is to have. */
  makeRoomFor(key: string): string {
    const path = this.pathOf(key);
    fs.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    let totalBytes = 0;
    for (const entry of list(dirname(path)).sort((a, b) => b.mtimeMs - a.mtimeMs)) {
      totalBytes += entry.size;
      if (totalBytes > this.maxBytes / SHARDS) fs.rmSync(entry.path, { force: true });
    }
    return path;
  }

  private pathOf(key: string): string {
    return join(this.folder, key[0], `${key}.so`);
  }
}

/** Other processes may be removing entries meanwhile. */
function list(folder: string): { path: string; size: number; mtimeMs: number }[] {
  return fs.readdirSync(folder).flatMap((name) => {
    const path = join(folder, name);
    const stats = fs.statSync(path, { throwIfNoEntry: false });
    return stats ? [{ path, size: stats.size, mtimeMs: stats.mtimeMs }] : [];
  });
}
