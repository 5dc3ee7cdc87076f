// The functions of native/addon.c. Addresses are those of this process. A failed system call throws.

import { join } from "node:path";
import type { YIELD } from "./protocol.ts";

export const ADDON_FILE = "cleat.node";

export interface Addon {
  addressOf(view: Uint8Array): number;
  /** Tells accidental damage, at the speed of memory. */
  checksum(bytes: Uint8Array): number;
  /** Gives a blocking descriptor for the Unix socket of that name, or -1. */
  connectSocket(name: Uint8Array): number;
  /** Has `watchHost` send these bytes, as they are by then, before it exits. The caller keeps them alive. */
  writeAtExit(socket: number, bytes: Uint8Array): void;
  /** Replaces whole pages with a shared, writable mapping of a file. */
  mapFile(address: number, sizeBytes: number, descriptor: number, offsetBytes: number): void;
  /** The pages stay readable either way. */
  protect(address: number, sizeBytes: number, writable: 0 | 1): void;
  /** Backs an aligned range of a mapped file with one huge page. 1 if that worked, else 0. */
  commitHugePage(address: number, sizeBytes: number): number;
  punchHole(descriptor: number, offsetBytes: number, sizeBytes: number): void;
  /** Wakes a thread of any process that sleeps on this futex, which `Atomics.notify` would not. */
  wake(address: number): void;
  /** The monotonic clock. */
  microseconds(): number;
  /** Waits, for a moment at least, until the ring has a request or the time is up. Then reads the monotonic clock. */
  spin(controlAddress: number, microseconds: number, yields: (typeof YIELD)[keyof typeof YIELD]): number;
  /** If this thread is on that core while another is idle, moves it. It may come back later. */
  leaveCore(core: number): void;
  /**
   * If there is a worker for each core, keeps the last on this thread's core and the others off it; or with 0, lets
   * them go anywhere again. Zeros follow the threads' ids. It is quick when nothing has changed.
   */
  steerWorkers(threadIds: Int32Array, steers: 0 | 1): void;
  /** Calls `listener` from the event loop when the host writes to the socket, and exits when the host does. */
  watchHost(socket: number, hostProcess: number, isHostExiting: Uint32Array, listener: () => void): void;
  /** `execvp`, keeping `descriptors` open. Each word ends with a NUL. */
  replaceProcess(words: Uint8Array, descriptors: Int32Array): never;
}

export function loadAddon(nativeFolder: string): Addon {
  const module = { exports: {} };
  process.dlopen(module, join(nativeFolder, ADDON_FILE));
  return module.exports as Addon;
}
