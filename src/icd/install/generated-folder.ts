// Folders that are made on first use, because they hold absolute paths. They go inside the package if it can be
// written to, and otherwise in the user's cache.

import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { nodeModule } from "../../os/node/lazy-modules.ts";
import { fnv1a } from "../../support/fnv.ts";
import { messageOf } from "../../support/message-of.ts";
import { privateFolder } from "./private-folder.ts";

/** Writes the contents into `scratch`, which then becomes `folder`. */
type Fill = (scratch: string, folder: string) => void;

/** `key` is all that the contents depend on. */
export function generatedFolder(dist: string, kind: string, key: readonly string[], fill: Fill): string {
  const name = `${kind}-${fnv1a(key.join("\0"))}`;
  const problems: string[] = [];
  for (const makeParent of [() => packageFolder(dist), cacheFolder, temporaryFolder]) {
    try {
      const folder = join(makeParent(), name);
      if (!existsSync(folder)) create(folder, fill);
      return folder;
    } catch (error) {
      problems.push(messageOf(error));
    }
  }
  const advice = "there is nowhere to put the OpenCL library; set XDG_CACHE_HOME to a folder that you can write to";
  throw new Error([advice, ...problems].join("\n  "));
}

function packageFolder(dist: string): string {
  const folder = join(dist, "native");
  mkdirSync(folder, { recursive: true, mode: 0o755 });
  return folder;
}

function cacheFolder(): string {
  const { XDG_CACHE_HOME } = process.env;
  const cache = XDG_CACHE_HOME?.startsWith("/") ? XDG_CACHE_HOME : join(nodeModule("os").homedir(), ".cache");
  return privateFolder(join(cache, "cleat", "icd"));
}

/** For a user without a home, as in many containers. */
function temporaryFolder(): string {
  return privateFolder(resolve(nodeModule("os").tmpdir(), `cleat-${process.geteuid?.()}`));
}

/** Several processes may do this at once. The folder appears whole, and the first to finish wins. */
function create(folder: string, fill: Fill): void {
  const parent = mkdtempSync(`${folder}.`);
  // Whatever the user's mask, everybody may read the result, and nobody else may change it.
  const mask = process.umask(0o022);
  try {
    const scratch = join(parent, "contents");
    mkdirSync(scratch);
    fill(scratch, folder);
    renameSync(scratch, folder);
  } catch (error) {
    if (!existsSync(folder)) throw error;
  } finally {
    process.umask(mask);
    rmSync(parent, { recursive: true, force: true });
  }
}
