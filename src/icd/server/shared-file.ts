// The server's view of the memory file that it shares with the host program; see protocol.ts.

import { ftruncateSync, readSync, writeSync } from "node:fs";
import type { Addon } from "../addon.ts";
import { DESCRIPTOR, LAYOUT } from "../protocol.ts";

/** Where things are in the host program. */
export interface HostAddresses {
  readonly control: number;
  readonly deviceMemory: number;
  readonly dispatchTable: number;
  readonly rootCells: number;
}

const LARGEST_PAGE_BYTES = 65536;

export class SharedFile {
  readonly addon: Addon;
  readonly inHost: HostAddresses;
  /** The control area. An offset in bytes, divided by four, is an index. */
  readonly control: Uint32Array;
  readonly controlAddress: number;

  constructor(addon: Addon, inHost: HostAddresses) {
    this.addon = addon;
    this.inHost = inHost;
    try {
      ftruncateSync(DESCRIPTOR.MEMORY, spillOffset(LAYOUT.MAILBOX_COUNT));
    } catch (cause) {
      throw new Error("cannot size the memory that is shared with the program; lift the limit of 'ulimit -f'", {
        cause,
      });
    }
    // Unlike an external buffer, a shared one does not count towards the next garbage collection.
    const buffer = new SharedArrayBuffer(LAYOUT.CONTROL_BYTES + LARGEST_PAGE_BYTES);
    const start = addon.addressOf(new Uint8Array(buffer));
    this.controlAddress = Math.ceil(start / LARGEST_PAGE_BYTES) * LARGEST_PAGE_BYTES;
    addon.mapFile(this.controlAddress, LAYOUT.CONTROL_BYTES, DESCRIPTOR.MEMORY, 0);
    this.control = new Uint32Array(buffer, this.controlAddress - start, LAYOUT.CONTROL_BYTES / 4);
  }

  wake(index: number): void {
    this.addon.wake(this.controlAddress + index * 4);
  }

  spill(mailbox: number, bytes: Uint8Array): void {
    for (let done = 0; done < bytes.length; ) {
      done += writeSync(DESCRIPTOR.MEMORY, bytes, done, bytes.length - done, spillOffset(mailbox) + done);
    }
  }

  unspill(mailbox: number, sizeBytes: number): Uint32Array {
    const halves = new Uint32Array(sizeBytes / 4);
    for (let done = 0; done < sizeBytes; ) {
      done += readSync(DESCRIPTOR.MEMORY, halves, done, sizeBytes - done, spillOffset(mailbox) + done);
    }
    this.addon.punchHole(DESCRIPTOR.MEMORY, spillOffset(mailbox), LAYOUT.SPILL_BYTES);
    return halves;
  }
}

function spillOffset(mailbox: number): number {
  return LAYOUT.SPILL_OFFSET + mailbox * LAYOUT.SPILL_BYTES;
}
