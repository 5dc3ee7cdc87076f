// The server: the Node process that runs OpenCL for one host program. native/icd/connection.c starts it, or
// claims one that is standing by.

import { writeSync } from "node:fs";
import { isAbsolute } from "node:path";
import { openApi } from "../../api/index.ts";
import { type Addon, loadAddon } from "../../os/node/addon.ts";
import { warn } from "../../os/node/output.ts";
import { findSourceFile } from "../../os/node/source-files.ts";
import { createPlatform } from "../../platform/create-platform.ts";
import { Program } from "../../runtime/objects/program.ts";
import { messageOf } from "../../support/message-of.ts";
import { INSTRUCTION_SETS } from "../../target/cpu.ts";
import { compilerOptionsFor, type ServerBundle } from "../compiler-setup.ts";
import { expectCompiling, optimiseSooner } from "../engine-tuning.ts";
import { STANDBY_FLAG } from "../install/installation.ts";
import { DESCRIPTOR } from "../protocol.ts";
import { useAddonForLinks } from "../reports/supervisor-link.ts";
import { SharedFile } from "./host/shared-file.ts";
import { warmUpSteps, warmUpWhileIdle } from "./idle-warm-up.ts";
import { Server } from "./server.ts";
import { awaitHost } from "./standby.ts";
import { platformOptionsOf } from "./tools.ts";

export { runCompilerThread } from "../compiler-setup.ts";
export { warmUp } from "./warm-up.ts";

/** `args` are the library's folder, and then STANDBY_FLAG or what a host passes: its addresses and the library's digest. */
export function serve(args: readonly string[], nativeDigest: string, bundle: ServerBundle): void {
  const [nativeFolder, flag] = args;
  try {
    const addon = loadAddon(nativeFolder);
    const warmUp = warmUpSteps(INSTRUCTION_SETS[addon.instructionSet()]);
    const hostArgs = flag === STANDBY_FLAG ? awaitHost(addon, nativeFolder, warmUp) : args;
    const [, addresses, libraryDigest] = hostArgs ?? process.exit();
    if (libraryDigest !== nativeDigest)
      throw new Error(`${nativeFolder} is of another version of Cleat; run 'cleat icd install' again`);
    start(addon, nativeFolder, addresses, bundle, warmUp);
  } catch (error) {
    warn(messageOf(error));
    writeSync(DESCRIPTOR.SOCKET, Uint8Array.of(0));
    process.exit(2);
  }
  writeSync(DESCRIPTOR.SOCKET, Uint8Array.of(1));
}

/** `addresses` are the host's, in hexadecimal, and then its process id, separated by commas. */
function start(
  addon: Addon,
  nativeFolder: string,
  addresses: string,
  bundle: ServerBundle,
  warmUp: Iterator<void>,
): void {
  useAddonForLinks(addon);
  const [control, dispatchTable, rootCells, pid] = addresses.split(",").map(Number);
  const file = new SharedFile(addon, { control, dispatchTable, rootCells, pid });
  const server = new Server(file, (host, pool) =>
    createPlatform({
      ...platformOptionsOf(process.env, nativeFolder, (text) => host.print(Buffer.from(text))),
      pool,
      compiler: compilerOptionsFor(bundle),
      countWaits: () => host.waits,
      log: warn,
      note: warn,
      print: (bytes) => host.print(bytes),
      warn,
    }),
  );

  if (server.platform.devices.some(({ info }) => info.type === "gpu")) optimiseSooner();

  const { cells, platform } = server;
  const endWarmUp = warmUpWhileIdle(warmUp, () => server.progress);
  openApi(platform, {
    allocateHandle: (resource) => {
      if (resource instanceof Program) {
        endWarmUp();
        expectCompiling();
      }
      return cells.allocate(resource);
    },
    freeHandle: (handle) => cells.free(handle),
    readFile: (path) => readInclude(path, server.host.currentCall?.directory),
  });
  cells.sealRoots();
  addon.watchHost(DESCRIPTOR.SOCKET, DESCRIPTOR.HOST, () => server.wake());
}

function readInclude(path: string, directory: string | undefined): string | undefined {
  if (!isAbsolute(path) && directory === undefined) return undefined;
  // Not normalised, since `..` after a symbolic link is for the system to follow.
  return findSourceFile(isAbsolute(path) ? path : `${directory}/${path}`);
}
