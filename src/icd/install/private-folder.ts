// Folders that programs will load code from, by a path that is written down for later. Nobody else
// may be able to put code in one, or to put another folder in its place.

import { lstatSync, mkdirSync, readdirSync, realpathSync, type Stats, statSync } from "node:fs";
import { dirname, join } from "node:path";

const ROOT = 0;
const GROUP_WRITES = 0o020;
const OTHERS_WRITE = 0o002;
/** In such a folder, only an entry's owner may rename or remove it. */
const STICKY = 0o1000;

/** Creates it if need be, and gives its path without links, which someone might point elsewhere. Throws if it is not safe. */
export function privateFolder(path: string): string {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  const { uid, mode } = lstatSync(path);
  if (uid !== process.geteuid?.() || mode & (GROUP_WRITES | OTHERS_WRITE)) {
    throw new Error(`${path} is not private to this user`);
  }
  const folder = realpathSync(path);
  for (let above = dirname(folder); above !== dirname(above); above = dirname(above)) {
    if (isOpenToOthers(lstatSync(above))) throw new Error(`other users can replace what is in ${above}`);
  }
  return folder;
}

/** The first of these files and folders, with all in them and above them, that another user could change. */
export function findReplaceable(paths: readonly string[]): string | undefined {
  const withAncestors = (path: string): string[] =>
    path === dirname(path) ? [] : [path, ...withAncestors(dirname(path))];
  const withContents = (path: string): string[] => {
    const names = statSync(path).isDirectory() ? readdirSync(path, { recursive: true, encoding: "utf8" }) : [];
    return [path, ...names.map((name) => join(path, name))];
  };
  const used = paths.flatMap(withContents).flatMap((path) => [path, realpathSync(path)].flatMap(withAncestors));
  return [...new Set(used)].find((path) => isOpenToOthers(statSync(path)));
}

function isOpenToOthers({ uid, gid, mode }: Stats): boolean {
  const user = process.geteuid?.();
  if (uid !== user && uid !== ROOT) return true;
  // Many systems give each user a group of the same number, and make folders writable by it.
  const writers = gid === user ? OTHERS_WRITE : GROUP_WRITES | OTHERS_WRITE;
  return (mode & writers) !== 0 && (mode & STICKY) === 0;
}
