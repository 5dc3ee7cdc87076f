// Names kernels' machine code for Linux's `perf`, which looks for the symbols of generated code in /tmp/perf-PID.map.

import { closeSync, constants, openSync, writeSync } from "node:fs";
import type { Pool } from "../../../devices/cpu/pool.ts";
import { warn } from "../../../os/node/output.ts";
import { messageOf } from "../../../support/message-of.ts";

const VARIABLE = "CLEAT_PERF_MAP";

/** Undefined unless the variable asks for it. */
export function perfMapFor(hostPid: number): Pool["nameCode"] {
  if (process.env[VARIABLE] !== "1") return undefined;
  const flags = constants.O_WRONLY | constants.O_CREAT | constants.O_APPEND | constants.O_NOFOLLOW;
  return (address, sizeBytes, name) => {
    try {
      const file = openSync(`/tmp/perf-${hostPid}.map`, flags, 0o600);
      writeSync(file, `${address.toString(16)} ${sizeBytes.toString(16)} ${name}\n`);
      closeSync(file);
    } catch (error) {
      warn(`${VARIABLE}: ${messageOf(error)}`);
    }
  };
}
