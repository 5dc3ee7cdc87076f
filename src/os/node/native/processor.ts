// What native code may assume of this machine's processor.

import { closeSync, openSync, readSync } from "node:fs";

export interface Processor {
  /** Differs between processors that need different code. */
  readonly identity: string;
  /** The 32-bit lanes in a vector. */
  readonly lanes: number;
  readonly flags: readonly string[];
}

const IDENTIFYING = /^(vendor_id|cpu family|model|flags|Features|CPU implementer|CPU part)\s*:/;

export function describeProcessor(): Processor {
  const identity = readFirstCore()
    .split("\n")
    .filter((line) => IDENTIFYING.test(line))
    .join("\n");
  if (process.arch !== "x64") return { identity, lanes: 4, flags: [] };
  // With AVX-512, vectors of 8 lanes still get its 32 registers and its further instructions.
  return { identity, lanes: /\bavx2\b/.test(identity) ? 8 : 4, flags: ["-march=native", "-fcf-protection=none"] };
}

/** The kernel takes milliseconds to describe all the cores of a large machine. */
function readFirstCore(): string {
  if (process.platform !== "linux") return "";
  const descriptor = openSync("/proc/cpuinfo", "r");
  try {
    const buffer = Buffer.alloc(4096);
    return buffer.toString("latin1", 0, readSync(descriptor, buffer)).split("\n\n")[0];
  } finally {
    closeSync(descriptor);
  }
}
