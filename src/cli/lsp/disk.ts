// The files that are not open in the editor. A text is read again only when its file has changed.

import { type Dirent, readdirSync, type Stats, statSync } from "node:fs";
import { join } from "node:path";
import { findSourceFile } from "../../os/node/source-files.ts";

const MAX_FILE_BYTES = 2 ** 26;
/** An editor may be opened on a home folder. */
const MAX_ENTRIES_SEARCHED = 50_000;
const SOURCE_NAME = /\.(cl|ocl)$/i;
const HEADER_NAME = /\.(h|clh|inc|inl)$/i;

export class Disk {
  private readonly texts = new Map<string, { readonly stamp: string; readonly text: string | undefined }>();

  /** Reads only regular files: a pipe or a device that a source includes could block the server. */
  read(path: string): string | undefined {
    const stats = statusOf(path);
    if (!stats?.isFile() || stats.size > MAX_FILE_BYTES) return undefined;
    const stamp = `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
    let known = this.texts.get(path);
    if (known?.stamp !== stamp) {
      // Editors do not count a byte-order mark as a column.
      known = { stamp, text: findSourceFile(path)?.replace(/^\uFEFF/, "") };
      this.texts.set(path, known);
    }
    return known.text;
  }
}

export function isSourcePath(path: string): boolean {
  return SOURCE_NAME.test(path);
}

/** The sources and headers under some folders, breadth first. Hidden folders, packages and links to folders are skipped. */
export function listCode(roots: Iterable<string>): string[] {
  const folders = new Set(roots);
  const found: string[] = [];
  let searched = 0;
  for (const folder of folders) {
    for (const entry of entriesOf(folder)) {
      if (++searched > MAX_ENTRIES_SEARCHED) return found;
      const path = join(folder, entry.name);
      if (entry.isDirectory() && !/^(\.|node_modules$)/.test(entry.name)) folders.add(path);
      else if (isSourcePath(path) || HEADER_NAME.test(path)) found.push(path);
    }
  }
  return found;
}

function statusOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}
