// The user's source files: those under `--source-root` in which a kernel's text may be written.
// They are read when there is first a finding, nearest to the root first, within fixed limits.

import { type Dirent, readdirSync, realpathSync, statSync } from "node:fs";
import { isAbsolute, join, relative, resolve } from "node:path";
import { findSourceFile } from "../../os/node/source-files.ts";
import { NormalisedText } from "../../tools/report/match-source.ts";
import { CAPTURE_FILE, CAPTURE_SOURCE } from "../../tools/sim/capture-files.ts";

const MAX_ENTRIES = 50_000;
const MAX_FILE_BYTES = 4 << 20;
const MAX_TOTAL_BYTES = 64 << 20;

const KERNEL_FILE = /\.(cl|clh|ocl|opencl)$/i;
const HOST_FILE = /\.(c|cc|cpp|cxx|h|hh|hpp|hxx|inc|inl|in|txt|py|pyx|rs|go|java|kt|cs|jl|lua|rb|f90|[cm]?[jt]s)$/i;
/** Hidden folders and other people's code. */
const SKIPPED_FOLDER =
  /^(\..*|node_modules|site-packages|dist-packages|__pycache__|CMakeFiles|_deps|pyopencl-compiler-cache.*)$/;
const SYSTEM_FOLDER = /^\/(proc|sys|dev|run|usr\/(include|lib|share))$/;
/** A folder with one of these is a build tree, which holds copies of sources. */
const COPIES_MARK = /^(CMakeCache\.txt|build\.ninja)$/;

export interface RootFile {
  /** Relative to the root. */
  readonly path: string;
  readonly text: NormalisedText;
}

export class SourceRoot {
  private readonly folder: string;
  private readonly texts = new Map<string, NormalisedText | undefined>();
  private listing: readonly RootFile[] | undefined;

  constructor(folder: string) {
    this.folder = realPathOf(folder);
  }

  /** Undefined if it is outside the root. A relative `path` starts from the working folder. */
  relativePathOf(path: string): string | undefined {
    const paths = [resolve(path), realPathOf(path)].map((absolute) => relative(this.folder, absolute));
    return paths.find((each) => each !== ".." && !each.startsWith("../") && !isAbsolute(each));
  }

  /** `path` is relative to the root. */
  read(path: string): RootFile | undefined {
    if (!this.texts.has(path)) {
      const text = findSourceFile(join(this.folder, path));
      this.texts.set(path, text === undefined ? undefined : new NormalisedText(text));
    }
    const text = this.texts.get(path);
    return text && { path, text };
  }

  /** In order of preference: kernel files before host files, and originals before copies. */
  get files(): readonly RootFile[] {
    let roomBytes = MAX_TOTAL_BYTES;
    this.listing ??= this.list().flatMap((path) => {
      const size = sizeOf(join(this.folder, path));
      if (size > Math.min(roomBytes, MAX_FILE_BYTES)) return [];
      roomBytes -= size;
      return this.read(path) ?? [];
    });
    return this.listing;
  }

  /** A breadth-first walk that follows no links to folders. */
  private list(): string[] {
    const ranked: { path: string; rank: number }[] = [];
    const folders = [{ path: "", holdsCopies: false }];
    let entryCount = 0;
    for (const folder of folders) {
      if (entryCount > MAX_ENTRIES) break;
      const entries = readFolder(join(this.folder, folder.path));
      entryCount += entries.length;
      if (folder.path !== "" && isCapture(entries)) continue;
      const holdsCopies =
        folder.holdsCopies || (folder.path !== "" && entries.some(({ name }) => COPIES_MARK.test(name)));
      for (const entry of entries) {
        const path = join(folder.path, entry.name);
        if (entry.isDirectory()) {
          if (!SKIPPED_FOLDER.test(entry.name)) folders.push({ path, holdsCopies });
        } else if (KERNEL_FILE.test(path) || HOST_FILE.test(path)) {
          ranked.push({ path, rank: 2 * Number(holdsCopies) + Number(!KERNEL_FILE.test(path)) });
        }
      }
    }
    return ranked.sort((a, b) => a.rank - b.rank).map(({ path }) => path);
  }
}

/** A capture has the whole source, with whatever the host added, so it would be a longer match than the original. */
function isCapture(entries: readonly Dirent[]): boolean {
  return [CAPTURE_FILE, CAPTURE_SOURCE].every((file) => entries.some(({ name }) => name === file));
}

function readFolder(path: string): Dirent[] {
  try {
    return SYSTEM_FOLDER.test(path) ? [] : readdirSync(path, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** Infinite for what is not a regular file, since reading a pipe could wait for ever. */
function sizeOf(path: string): number {
  try {
    const stats = statSync(path);
    return stats.isFile() ? stats.size : Number.POSITIVE_INFINITY;
  } catch {
    return Number.POSITIVE_INFINITY;
  }
}

function realPathOf(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return resolve(path);
  }
}
