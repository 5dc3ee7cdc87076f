// Finds the addon for a process that no OpenCL program has started, and has it built if this is its first use.

import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fnv1a } from "../../support/fnv.ts";
import { messageOf } from "../../support/message-of.ts";
import { type Addon, loadAddon } from "./addon.ts";
import { nodeModule } from "./lazy-modules.ts";

/** In dist/. It changes with the C sources. */
export const DIGEST_FILE = "c/icd/digest.h";

let found: Addon | string | undefined;

/** Returns the addon or, if there is none, the reason. */
export function findAddon(): Addon | string {
  try {
    found ??= process.platform === "linux" ? loadAddon(findNativeFolder()) : "it needs Linux";
  } catch (error) {
    found = messageOf(error);
  }
  return found;
}

function findNativeFolder(): string {
  // `imports` in package.json leads there from the sources and from any bundle in the package, and from no other.
  const ownFile = typeof __filename === "string" ? __filename : import.meta.url;
  const dist = createRequire(ownFile)
    .resolve("#native-digest")
    .slice(0, -DIGEST_FILE.length - 1);
  const inPackage = join(dist, "native", nativeFolderName(dist));
  if (existsSync(inPackage)) return inPackage;
  const command = [join(dist, "cli.js"), "icd", "path"];
  const { status, stdout, stderr } = nodeModule("child_process").spawnSync(process.execPath, command, {
    encoding: "utf8",
  });
  if (status !== 0) throw new Error(stderr.replace(/^cleat: /, "").trim());
  return dirname(stdout.trim());
}

/** The ICD library has the paths of Node and of the server compiled in, so its folder is named after those too. */
export function nativeFolderName(dist: string): string {
  const digest = readFileSync(join(dist, DIGEST_FILE), "latin1");
  return `${process.arch}-${fnv1a([digest, process.execPath, dist].join("\0"))}`;
}
