// Memory that JavaScript can view, and whose pages the addon may replace or protect.

import type { Addon } from "./addon.ts";

export interface Pages {
  /** Unlike an external buffer, a shared one may exceed 4 GiB, and does not hasten the next garbage collection. */
  readonly buffer: SharedArrayBuffer;
  /** Where the pages start, in the buffer and in this process. */
  readonly offsetBytes: number;
  readonly address: number;
}

/** With `marginBytes` more on each side. Throws a `RangeError` if the system has no room. */
export function allocatePages(addon: Addon, sizeBytes: number, alignment: number, marginBytes = 0): Pages {
  const buffer = new SharedArrayBuffer(sizeBytes + alignment + 2 * marginBytes);
  const start = addon.addressOf(new Uint8Array(buffer, 0, 1));
  const address = Math.ceil((start + marginBytes) / alignment) * alignment;
  return { buffer, offsetBytes: address - start, address };
}
