// Compiled libraries on disk, by the digest of all that went into them.
//
// An entry is the library, and then the SHA-256 of its key and itself in hexadecimal, which the
// dynamic loader ignores. It appears by a rename, so it is whole or absent. Entries are spread over
// 16 folders, each with its own bound, so that storing one never has to look at the whole cache.
// The least recently used go first.
//
// The folder is checked once it is open, and from then on reached only through its descriptor. So
// whoever may rename the folders above it still cannot put another in its place.

import * as fs from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { nodeModule } from "../lazy-modules.ts";

const FORMAT = "native-v1";
const DIGEST_BYTES = 64;
const SHARDS = 16;
const MAX_BYTES = 2 ** 27;
const WORK_FOLDER = "work";
/** A work folder this old belongs to a compiler that was killed outright. */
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

/** Descriptors by device and inode. They stay open, since code may be loaded through one at any time. */
const openFolders = new Map<string, number>();

/** Gives a path that leads to this very folder, in this process and in a child that is about to start. */
function holdPrivateFolder(folder: string): string {
  let descriptor: number;
  try {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    fs.accessSync(folder, fs.constants.W_OK);
    descriptor = fs.openSync(folder, "r");
  } catch (cause) {
    throw new Error(`cannot write to ${folder}; set XDG_CACHE_HOME to a folder of your own`, { cause });
  }
  const stats = fs.fstatSync(descriptor);
  if (!isPrivate(stats)) {
    fs.closeSync(descriptor);
    throw new Error(`other users can write to ${folder}; remove it, or set XDG_CACHE_HOME`);
  }
  const identity = `${stats.dev}:${stats.ino}`;
  if (openFolders.has(identity)) fs.closeSync(descriptor);
  else openFolders.set(identity, descriptor);
  return `/proc/self/fd/${openFolders.get(identity)}`;
}

function isPrivate({ uid, mode }: fs.Stats): boolean {
  return uid === process.geteuid?.() && (mode & 0o022) === 0;
}

/** Where a compiler is to work, and to leave its result. The paths are relative to the cache's `root`. */
export interface Workplace {
  /** Does not exist yet. Whoever makes it removes it. */
  readonly folder: string;
  readonly entry: string;
}

export class CodeCache {
  /** As the user knows it. */
  readonly folder: string;
  readonly root: string;
  private readonly maxBytes: number;

  /** Throws if the folder cannot be made, or if another user could put code in it. */
  constructor(folder: string, maxBytes = MAX_BYTES) {
    this.folder = folder;
    this.maxBytes = maxBytes;
    this.root = holdPrivateFolder(folder);
  }

  /** The path of an entry that is there, undamaged, and this user's own. */
  find(key: string): string | undefined {
    const path = this.pathOf(key);
    try {
      if (![dirname(path), path].every((each) => isPrivate(fs.lstatSync(each)))) return undefined;
      const bytes = fs.readFileSync(path);
      const digest = bytes.subarray(-DIGEST_BYTES).toString("latin1");
      if (sha256(key, bytes.subarray(0, -DIGEST_BYTES)) !== digest) return undefined;
      fs.utimesSync(path, new Date(), new Date());
      return path;
    } catch {
      return undefined;
    }
  }

  pathOf(key: string): string {
    return join(this.root, entryOf(key));
  }

  makeRoomFor(key: string): Workplace {
    for (const { path, mtimeMs } of this.list(WORK_FOLDER)) {
      if (Date.now() - mtimeMs > STALE_MILLISECONDS) fs.rmSync(path, { recursive: true, force: true });
    }
    const entry = entryOf(key);
    let totalBytes = 0;
    for (const { path, size } of this.list(dirname(entry)).sort((a, b) => b.mtimeMs - a.mtimeMs)) {
      totalBytes += size;
      if (totalBytes > this.maxBytes / SHARDS) fs.rmSync(path, { force: true });
    }
    return { folder: join(WORK_FOLDER, nodeModule("crypto").randomUUID()), entry };
  }

  /** A descriptor for reading and writing. The file has no name, so it cannot be left behind. */
  createUnnamedFile(): number {
    const path = join(this.root, WORK_FOLDER, nodeModule("crypto").randomUUID());
    const descriptor = fs.openSync(path, "wx+", 0o600);
    fs.unlinkSync(path);
    return descriptor;
  }

  /** Creates the folder if need be. Other processes may be removing entries meanwhile. */
  private list(name: string): { path: string; size: number; mtimeMs: number }[] {
    const folder = join(this.root, name);
    makeFolder(folder);
    if (!isPrivate(fs.lstatSync(folder))) throw new Error(`other users can write in ${this.folder}; remove it`);
    return fs.readdirSync(folder).flatMap((name) => {
      const path = join(folder, name);
      const stats = fs.statSync(path, { throwIfNoEntry: false });
      return stats ? [{ path, size: stats.size, mtimeMs: stats.mtimeMs }] : [];
    });
  }
}

/** Node's recursive `mkdir` spins for ever inside a folder that has been removed. */
function makeFolder(path: string): void {
  try {
    fs.mkdirSync(path, 0o700);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
}

function entryOf(key: string): string {
  return join(key[0], `${key}.so`);
}
