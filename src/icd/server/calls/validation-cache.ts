// The validation cache: the requests that are known to succeed, which the library may post without waiting.
//
// An entry lasts as long as an epoch, a counter in shared memory. A posted request carries its entry's id, and the
// entry's handler repeats the call without decoding and checking it again. A request that was posted just as its
// epoch ended finds no entry, and is served like any other.

import type { Handle } from "../../../api/convention.ts";
import { ACTION, LAYOUT } from "../../protocol.ts";
import type { HostThread } from "../host/host-thread.ts";
import type { SharedFile } from "../host/shared-file.ts";
import type { Request } from "./request.ts";

/** A launch depends on its kernel's arguments and code, as well as on the life of objects. */
export const EPOCH = { OBJECTS: 0, LAUNCHES: 1 } as const;
export type Epoch = (typeof EPOCH)[keyof typeof EPOCH];

/**
 * `request` is at its first argument. `asker` is the thread, if it wants a prepared launch. Gives false, having
 * done nothing, if the call must be served in full.
 */
export type Handler = (request: Request, event: Handle, asker: HostThread | undefined) => boolean;

/** Where the library stores an argument that such a request sets; see `CacheEntry` in native/icd/icd.h. */
export interface ArgumentSlot {
  readonly block: number;
  readonly offsetBytes: number;
  readonly token: number;
}

const NO_SLOT: ArgumentSlot = { block: 0, offsetBytes: 0, token: 0 };
const NO_ANSWER = new Uint8Array(0);
/** As many as the library can hold. */
const MAX_ENTRIES = 4096;
/** Ids stay small integers for V8. They wrap long after the ring has forgotten them. */
const ID_COUNT = 2 ** 28;

export class ValidationCache {
  private readonly control: Uint32Array;
  private readonly handlers = [new Map<number, Handler>(), new Map<number, Handler>()];
  private added = 0;

  constructor(file: SharedFile) {
    this.control = file.control;
  }

  versionOf(epoch: Epoch): number {
    return this.control[LAYOUT.EPOCHS_OFFSET / 4 + epoch];
  }

  /** Covers the requests that start with the same `keyBytes` as the one that `thread` waits for. */
  add(
    thread: HostThread,
    keyBytes: number,
    epoch: Epoch,
    handler: Handler,
    slot = NO_SLOT,
    answer: Uint8Array = NO_ANSWER,
  ): void {
    // The argument's block is of this epoch, so this request must not outlast it.
    if (this.handlers[epoch].size === MAX_ENTRIES) {
      this.endAll();
      return;
    }
    this.added = (this.added % ID_COUNT) + 1;
    const id = this.added * LAYOUT.EPOCH_COUNT + epoch;
    this.handlers[epoch].set(id, handler);
    thread.word(ACTION.CACHE).word(keyBytes).word(id).word(this.versionOf(epoch));
    thread.word(slot.block).word(slot.offsetBytes).word(slot.token).bytes(answer);
  }

  /** Such a query is never posted: the library gives the answer itself. */
  addAnswer(thread: HostThread, keyBytes: number, answer: Uint8Array): void {
    this.add(thread, keyBytes, EPOCH.OBJECTS, () => false, NO_SLOT, answer);
  }

  find(id: number): Handler | undefined {
    return this.handlers[id % LAYOUT.EPOCH_COUNT].get(id);
  }

  end(epoch: Epoch): void {
    this.control[LAYOUT.EPOCHS_OFFSET / 4 + epoch]++;
    if (this.handlers[epoch].size > 0) this.handlers[epoch].clear();
  }

  endAll(): void {
    this.end(EPOCH.OBJECTS);
    this.end(EPOCH.LAUNCHES);
  }
}
