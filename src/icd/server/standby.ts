// A server that `cleat` has started beside the program, before any process of it has called OpenCL. Most programs first
// spend a tenth of a second or more on loading their own libraries, which hides the server's start and its warm-up.
//
// The first process to call OpenCL claims it (native/server/standby.c). The standby takes that host's descriptors,
// variables and folder, and so becomes the server that the host would have started. It declines a host that would have
// passed on anything else, such as a narrower set of cores or a sandbox, and the host then starts its own.

import { readSync } from "node:fs";
import type { Addon } from "../../os/node/addon.ts";
import { enterFolderOf, hasSameConfinement } from "../../os/node/linux.ts";
import { expectCompiling } from "../engine-tuning.ts";
import { DESCRIPTOR } from "../protocol.ts";

/** A program that has not called OpenCL by then may never do so, and has little to gain. */
const PATIENCE_MILLISECONDS = 10_000;
/** The dynamic linker reads these only when a process starts. */
const LINKER_VARIABLE = /^LD_/;

/** Takes steps of the warm-up until a host comes. Gives its arguments for the server, or undefined if there is to be none. */
export function awaitHost(addon: Addon, nativeFolder: string, warmUp: Iterator<void>): string[] | undefined {
  let pid = addon.acceptClaim(0);
  while (pid === 0 && !warmUp.next().done) {
    // V8's optimiser would take a second core, which may be the program's.
    expectCompiling();
    pid = addon.acceptClaim(0);
  }
  pid ||= addon.acceptClaim(PATIENCE_MILLISECONDS);
  const claim = pid > 0 ? readLists(3) : undefined;
  if (!claim) return undefined;

  const [[thread], args, variables] = claim;
  const environment = Object.fromEntries(variables.map((variable) => variable.split(/=(.*)/s, 2)));
  const names = Object.keys({ ...process.env, ...environment });
  const isSuitable =
    args[0] === nativeFolder &&
    names.every((name) => !LINKER_VARIABLE.test(name) || process.env[name] === environment[name]) &&
    hasSameConfinement(pid, Number(thread)) &&
    enterFolderOf(pid);
  if (!isSuitable) return undefined;
  for (const name of names) {
    if (environment[name] === undefined) delete process.env[name];
    else if (process.env[name] !== environment[name]) process.env[name] = environment[name];
  }
  return args;
}

/** Each string ends with a NUL, and each list with another. None of either is empty. Undefined if the host gives up. */
function readLists(count: number): string[][] | undefined {
  const piece = Buffer.allocUnsafe(1 << 16);
  for (let bytes = Buffer.alloc(0); ; ) {
    const size = readSync(DESCRIPTOR.SOCKET, piece);
    if (size === 0) return undefined;
    bytes = Buffer.concat([bytes, piece.subarray(0, size)]);
    const lists = bytes.toString().split("\0\0");
    if (lists.length > count) return lists.map((list) => list.split("\0"));
  }
}
