// Finds the compiled parts that the package carries for this machine.

import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { messageOf } from "../../support/message-of.ts";
import { type Addon, loadAddon } from "./addon.ts";

/** In dist/. */
export const PREBUILDS_FOLDER = "prebuilds";

export function prebuildName(arch: string = process.arch): string {
  return `linux-${arch}`;
}

/** The folder of the ICD library and the addon. Throws an error that tells the user what is missing. */
export function findPrebuild(dist: string): string {
  if (process.platform !== "linux" || !process.arch.endsWith("64")) {
    throw new Error("the ICD library and the addon need 64-bit Linux");
  }
  const folder = join(dist, PREBUILDS_FOLDER, prebuildName());
  if (existsSync(folder)) return folder;
  throw new Error(
    `this copy of Cleat has no ICD library or addon for ${prebuildName()}; ` +
      "run 'npm start' in a clone on a machine of this kind, with a C compiler, and install that",
  );
}

let found: Addon | string | undefined;

/** For a process that no OpenCL program has started. Returns the addon or, if there is none, the reason. */
export function findAddon(): Addon | string {
  try {
    // `imports` in package.json leads there from the sources and from any bundle in the package, and from no other.
    const ownFile = typeof __filename === "string" ? __filename : import.meta.url;
    found ??= loadAddon(findPrebuild(dirname(createRequire(ownFile).resolve("#dist"))));
  } catch (error) {
    found = messageOf(error);
  }
  return found;
}
