// Hands out the cells that handles point to. Those of events that commands create are handed out by
// the library (native/icd/posting/events.c), and only given back here.

import { ClError, type Handle } from "../../../api/convention.ts";
import * as CL from "../../../runtime/constants.ts";
import { LAYOUT } from "../../protocol.ts";
import type { SharedFile } from "../host/shared-file.ts";

/** A freed handle waits behind this many others, so that a stale one is refused and not mistaken. */
const QUARANTINE_COUNT = 16384;
const IN_USE_OFFSET = 8;

export class HandleCells {
  private readonly file: SharedFile;
  private rootsUsed = 0;
  private objectsUsed = 0;
  /** Freed handles join `waiting`. When `ready` runs out and enough are waiting, they swap. */
  private waiting: Handle[] = [];
  private ready: Handle[] = [];

  constructor(file: SharedFile) {
    this.file = file;
  }

  /** The handles allocated before this are the platform's and its devices'. */
  sealRoots(): void {
    this.rootsUsed = LAYOUT.ROOT_COUNT;
  }

  allocate(): Handle {
    const { inHost, control } = this.file;
    if (this.rootsUsed < LAYOUT.ROOT_COUNT) return inHost.rootCells + this.rootsUsed++ * LAYOUT.CELL_BYTES;

    if (this.ready.length === 0 && this.waiting.length >= 2 * QUARANTINE_COUNT) {
      this.ready = this.waiting.splice(0, this.waiting.length - QUARANTINE_COUNT);
    }
    const recycled = this.ready.pop();
    if (recycled !== undefined) return recycled;

    if (this.objectsUsed === LAYOUT.OBJECT_COUNT) {
      throw new ClError(CL.OUT_OF_HOST_MEMORY, `the program holds ${LAYOUT.OBJECT_COUNT} objects, which is the limit`);
    }
    const offset = LAYOUT.OBJECTS_OFFSET + this.objectsUsed++ * LAYOUT.CELL_BYTES;
    control[offset / 4] = inHost.dispatchTable % 2 ** 32;
    control[offset / 4 + 1] = inHost.dispatchTable / 2 ** 32;
    return inHost.control + offset;
  }

  free(handle: Handle): void {
    const offset = handle - this.file.inHost.control;
    if (offset < LAYOUT.OBJECTS_OFFSET || offset >= LAYOUT.CONTROL_BYTES) return;
    if (offset < LAYOUT.EVENTS_OFFSET) this.waiting.push(handle);
    else this.file.control[(offset + IN_USE_OFFSET) / 4] = 0;
  }
}
