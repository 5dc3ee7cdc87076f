// The server's own messages. They are written at once, so that they keep their place among the host's.

import { writeSync } from "node:fs";

const STDERR = 2;

export function warn(message: string): void {
  try {
    writeSync(STDERR, `cleat: ${message}\n`);
  } catch {
    // The host may have no stderr, or a full one. Its OpenCL calls must work all the same.
  }
}
