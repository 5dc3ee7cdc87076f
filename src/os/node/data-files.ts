// Large binary files, such as the buffers of a capture.

import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { nodeModule } from "./lazy-modules.ts";
import { protectInputs } from "./protected-files.ts";

/** Node reads and hashes less than 2 GiB in one call. */
const PIECE_BYTES = 2 ** 30;

export function readDataFile(path: string): Uint8Array {
  protectInputs([path]);
  const descriptor = openSync(path, "r");
  try {
    const bytes = new Uint8Array(fstatSync(descriptor).size);
    for (let at = 0; at < bytes.length; ) {
      const count = readSync(descriptor, bytes.subarray(at, at + PIECE_BYTES));
      if (count === 0) return bytes.subarray(0, at);
      at += count;
    }
    return bytes;
  } finally {
    closeSync(descriptor);
  }
}

/** The first 64 bits of the SHA-256 digest, in hexadecimal. */
export function shortDigest(bytes: Uint8Array): string {
  const hash = nodeModule("crypto").createHash("sha256");
  for (let at = 0; at < bytes.length; at += PIECE_BYTES) hash.update(bytes.subarray(at, at + PIECE_BYTES));
  return hash.digest("hex").slice(0, 16);
}
