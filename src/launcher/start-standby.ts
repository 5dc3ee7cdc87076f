// Starts a server ahead of the program's first OpenCL call; see src/icd/server/standby.ts.

import { join } from "node:path";
import { SERVER_LOADER_FILE, STANDBY_FLAG, STANDBY_VARIABLE } from "../icd/install/installation.ts";
import type { Addon } from "../os/node/addon.ts";
import { DIST_FOLDER } from "./dist-folder.ts";

/** It sets a variable for the program. Without a standby, the program starts its own server. */
export function startStandby(addon: Addon, nativeFolder: string): void {
  // Containers that share a network have the same process ids.
  const name = `cleat-standby-${process.pid}-${Math.random()}`;
  const words = [name, process.execPath, join(DIST_FOLDER, SERVER_LOADER_FILE), nativeFolder, STANDBY_FLAG];
  process.env[STANDBY_VARIABLE] = name;
  addon.spawnStandby(Buffer.from(`${words.join("\0")}\0`));
}
