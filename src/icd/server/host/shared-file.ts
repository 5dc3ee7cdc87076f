// The server's view of the memory file that it shares with the host program; see protocol.ts.

import { ftruncateSync, readSync, writeSync } from "node:fs";
import { POOL } from "../../../devices/cpu/pool-protocol.ts";
import { alignUp } from "../../../ir/core/launch-block.ts";
import type { Addon } from "../../../os/node/addon.ts";
import { allocatePages } from "../../../os/node/pages.ts";
import { DESCRIPTOR, LAYOUT } from "../../protocol.ts";

/** Where things are in the host program. */
export interface HostAddresses {
  readonly control: number;
  readonly dispatchTable: number;
  readonly rootCells: number;
  /** Of the process whose addresses they are. */
  readonly pid: number;
}

export class SharedFile {
  readonly addon: Addon;
  readonly inHost: HostAddresses;
  /** The control area. An offset in bytes, divided by four, is an index. */
  readonly control: Uint32Array;
  readonly controlAddress: number;
  private reservedEnd: number = LAYOUT.DEVICE_OFFSET;

  constructor(addon: Addon, inHost: HostAddresses) {
    this.addon = addon;
    this.inHost = inHost;
    try {
      ftruncateSync(DESCRIPTOR.MEMORY, LAYOUT.FILE_BYTES);
    } catch (cause) {
      throw new Error("cannot size the memory that is shared with the program; lift the limit of 'ulimit -f'", {
        cause,
      });
    }
    const { buffer, offsetBytes, address } = allocatePages(addon, LAYOUT.CONTROL_BYTES, POOL.GUARD_BYTES);
    addon.mapFile(address, LAYOUT.CONTROL_BYTES, DESCRIPTOR.MEMORY, 0);
    this.controlAddress = address;
    this.control = new Uint32Array(buffer, offsetBytes, LAYOUT.CONTROL_BYTES / 4);
  }

  /** Gives the offset of a new part of the file, for device memory. It is aligned for huge pages. */
  reserve(sizeBytes: number): number {
    const offsetBytes = this.reservedEnd;
    this.reservedEnd += alignUp(sizeBytes, POOL.HUGE_PAGE_BYTES);
    return offsetBytes;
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
