// The functions of native/addon. Addresses are those of this process. A failed system call throws.

import { join } from "node:path";
import { messageOf } from "../../support/message-of.ts";

export const ADDON_FILE = "cleat.node";

export interface Addon extends PoolFunctions {
  addressOf(view: Uint8Array): number;
  /** The processor's, as an index into INSTRUCTION_SETS, or -1. */
  instructionSet(): number;
  /** Tells accidental damage, at the speed of memory. */
  checksum(bytes: Uint8Array): number;
  /** Returns a blocking descriptor for the Unix socket of that name, or -1. */
  connectSocket(name: Uint8Array): number;
  /** Has `watchHost` send these bytes, as they are by then, before it exits. The caller keeps them alive. */
  writeAtExit(socket: number, bytes: Uint8Array): void;
  /** Replaces whole pages with a shared, writable mapping of a file. */
  mapFile(address: number, sizeBytes: number, descriptor: number, offsetBytes: number): void;
  /** Replaces whole pages with private, writable ones that hold zeros. */
  mapPrivate(address: number, sizeBytes: number): void;
  /** The pages stay readable either way. */
  protect(address: number, sizeBytes: number, writable: 0 | 1): void;
  /** Backs an aligned range of a mapped file with one huge page. 1 if that worked, else 0. */
  commitHugePage(address: number, sizeBytes: number): number;
  punchHole(descriptor: number, offsetBytes: number, sizeBytes: number): void;
  /** Wakes a thread of any process that sleeps on this futex, which `Atomics.notify` would not. */
  wake(address: number): void;
  /** The monotonic clock. */
  microseconds(): number;
  /**
   * Waits, for a moment at least, until the ring has a request or the time is up. Then reads the monotonic clock.
   * It yields if told to, or if the host is on this core.
   */
  spin(controlAddress: number, microseconds: number, yields: 0 | 1): number;
  /** Calls `listener` from the event loop when the host writes to the socket, and exits when the host does. */
  watchHost(socket: number, hostProcess: number, listener: () => void): void;
  /** Starts a standby server if it can. The words are its socket's name, Node.js, a script and two arguments. */
  spawnStandby(words: Uint8Array): void;
  /** In a standby: the id of a host whose descriptors are now in place, 0 after the wait, or -1 if none will come. */
  acceptClaim(milliseconds: number): number;
  /** `execvp`, keeping `descriptors` open. Each word ends with a NUL. */
  replaceProcess(words: Uint8Array, descriptors: Int32Array): never;
}

/** A `pool` is one in this process, and a `ring` is the address of the ring of one in another. */
interface PoolFunctions {
  /** `report` is called from the event loop. The ring must stay allocated until the pool is closed. */
  openPool(ring: number, report: () => void): number;
  /** Fails the jobs that are pending, and ends the threads. */
  closePool(pool: number): void;
  /** Whether the process has to wait for a report before it exits. At first it does not. */
  keepPoolAlive(pool: number, needed: 0 | 1): void;
  /** One of POOL_CALL, with its operands. */
  callPool(pool: number, operation: number, a: number, b: number, c: number): number;
  callRemotePool(ring: number, operation: number, a: number, b: number, c: number): number;
  /** Returns the job's number. A short job may have been run by then. */
  submitJob(pool: number, job: Uint8Array): number;
  submitRemoteJob(ring: number, job: Uint8Array): number;
  /** `numbers` are a region, then the address, row pitch and slice pitch of the target, and of any source. */
  copy(pool: number, numbers: Float64Array): void;
  fill(pool: number, numbers: Float64Array, pattern: Uint8Array): void;
}

export function loadAddon(nativeFolder: string): Addon {
  const module = { exports: {} };
  try {
    process.dlopen(module, join(nativeFolder, ADDON_FILE));
  } catch (error) {
    const advice = "A packed Cleat needs glibc 2.28 or later; on another C library, build it from a clone.";
    throw new Error(`cannot load Cleat's addon: ${messageOf(error)}. ${advice}`);
  }
  return module.exports as Addon;
}
