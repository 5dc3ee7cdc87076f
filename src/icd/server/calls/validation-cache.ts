// The validation cache: the requests that are known to succeed, which the library may post without waiting.
//
// The library makes each request's keys, with handles replaced by their classes (handles.ts), and checks that the host
// still holds those objects. So most entries hold for ever. One for a launch also depends on the kernel's code and on
// the allocations that pointers lead to, and lasts as long as the epoch, a counter in shared memory.
//
// A posted request carries its entry's id, and the entry's handler repeats the call without decoding and checking it
// again. A request that has no handler, or was posted just as the epoch ended, is served like any other.

import type { Handle } from "../../../api/convention.ts";
import { clSetKernelArg } from "../../../api/index.ts";
import { ACTION, CACHE_ID, KEY, LAYOUT } from "../../protocol.ts";
import type { HostThread } from "../host/host-thread.ts";
import type { SharedFile } from "../host/shared-file.ts";
import type { Request } from "./request.ts";

/** `request` is at its first argument. `asker` is the thread, if it wants a prepared launch. */
export type Handler = (request: Request, event: Handle, asker: HostThread | undefined) => void;

export interface CacheEntry {
  /** One of KEY. By default, the general one. */
  readonly key?: number;
  readonly id?: number;
  readonly endsWithEpoch?: boolean;
  /** What the library needs in order to make the call; see `CacheEntry` in native/icd/icd.h. */
  readonly payload?: ArrayBufferView;
}

const EPOCH = LAYOUT.EPOCH_OFFSET / 4;
const NO_PAYLOAD = new Uint8Array(0);
/** As many as the library can hold. */
const MAX_HANDLERS = 4096;
/** Ids stay small integers for V8. They wrap long after the ring has forgotten them. */
const ID_COUNT = 2 ** 28;

const setArgument: Handler = (request) =>
  clSetKernelArg(request.number(), request.number(), request.number(), request.bytes());

export class ValidationCache {
  private readonly control: Uint32Array;
  private readonly handlers = new Map<number, Handler>();
  private added = 0;

  constructor(file: SharedFile) {
    this.control = file.control;
    this.endEpoch();
  }

  get epoch(): number {
    return this.control[EPOCH];
  }

  /** Covers the requests that have the same key as the one that `thread` waits for. */
  add(thread: HostThread, entry: CacheEntry = {}): void {
    const { key = KEY.GENERAL, id = CACHE_ID.NONE, endsWithEpoch, payload = NO_PAYLOAD } = entry;
    thread.word(ACTION.CACHE).word(key).word(id);
    thread.word(endsWithEpoch ? this.epoch : 0).bytes(payload);
  }

  addExactLaunch(thread: HostThread, handler: Handler): void {
    if (this.handlers.size === MAX_HANDLERS) this.endEpoch();
    const id = CACHE_ID.FIRST_LAUNCH + this.added;
    this.added = (this.added + 1) % ID_COUNT;
    this.handlers.set(id, handler);
    this.add(thread, { key: KEY.EXACT, id, endsWithEpoch: true });
  }

  find(id: number): Handler | undefined {
    return id === CACHE_ID.SETS_ARGUMENT ? setArgument : this.handlers.get(id);
  }

  readonly endEpoch = (): void => {
    this.control[EPOCH] = (this.epoch + 1) >>> 0 || 1;
    if (this.handlers.size > 0) this.handlers.clear();
  };
}
