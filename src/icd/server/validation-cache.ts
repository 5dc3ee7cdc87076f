// The server's promises that a request will succeed again, which let the library post it.
//
// A promise lasts as long as an epoch, a counter in shared memory. A posted request carries its promise's
// number, and the promise knows how to repeat the call without decoding and checking it again. A request
// that was posted just as its epoch ended finds no promise, and is served like any other.

import type { Handle } from "../../api/convention.ts";
import { ACTION, LAYOUT } from "../protocol.ts";
import type { HostThread } from "./host-thread.ts";
import type { Request } from "./request.ts";
import type { SharedFile } from "./shared-file.ts";

/** A launch depends on its kernel's arguments as well as on the life of objects. */
export const EPOCH = { OBJECTS: 0, LAUNCHES: 1 } as const;
export type Epoch = (typeof EPOCH)[keyof typeof EPOCH];

/** `request` is at its first argument. Gives false, having done nothing, if the call must be served in full. */
export type Repeat = (request: Request, event: Handle) => boolean;

/** Several times what the library remembers. */
const MAX_PROMISES = 4096;
/** Numbers stay small integers for V8. They come round long after the ring has forgotten them. */
const NUMBERS = 2 ** 28;

export class Promises {
  private readonly file: SharedFile;
  private readonly repeats = [new Map<number, Repeat>(), new Map<number, Repeat>()];
  private made = 0;

  constructor(file: SharedFile) {
    this.file = file;
  }

  /** Covers the requests that start with the same `shapeBytes` as the one that `thread` waits for. */
  make(thread: HostThread, shapeBytes: number, epoch: Epoch, repeat: Repeat): void {
    if (this.repeats[epoch].size === MAX_PROMISES) this.end(epoch);
    this.made = (this.made % NUMBERS) + 1;
    const number = this.made * LAYOUT.EPOCH_COUNT + epoch;
    this.repeats[epoch].set(number, repeat);
    const value = this.file.control[LAYOUT.EPOCHS_OFFSET / 4 + epoch];
    thread.word(ACTION.ACCEPT).word(shapeBytes).word(number).word(value);
  }

  find(number: number): Repeat | undefined {
    return this.repeats[number % LAYOUT.EPOCH_COUNT].get(number);
  }

  end(epoch: Epoch): void {
    this.file.control[LAYOUT.EPOCHS_OFFSET / 4 + epoch]++;
    if (this.repeats[epoch].size > 0) this.repeats[epoch].clear();
  }

  endAll(): void {
    this.end(EPOCH.OBJECTS);
    this.end(EPOCH.LAUNCHES);
  }
}
