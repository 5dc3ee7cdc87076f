// The profiler's records in device memory, and the helpers that counting kernels call.

import { Records } from "../instrument/records.ts";
import { RuntimeLibrary } from "../instrument/runtime-library.ts";
import { WARP_SIZE } from "./profile.ts";
import warpsSource from "./warps.cl?raw";

const TABLE_SIZE = 1 << 16;
const records = new Records();

/** The counters of one block, branch or access. `penalty` counts divergent branches, uncoalesced requests or bank conflicts. */
export const COUNTERS = records.define("Counters", {
  executions: "ulong",
  requests: "ulong",
  penalty: "ulong",
  excess_sectors: "ulong",
  unmatched: "ulong",
});

/** One execution of a site by a warp. */
records.define("Request", {
  epoch: "ulong",
  iteration: "ulong",
  site: "uint",
  /** The sectors touched, or the most words in one bank. */
  cost: "uint",
  penalty: "uint",
  excess_sectors: "uint",
  /** The different addresses or branch targets of its work-items. */
  distinct: "uint",
  values: `uint[${WARP_SIZE}]`,
});

/** An open-addressed hash table of the running warp's requests. Entries of another epoch are free. */
export const TABLE = records.define("Table", { warp: "ulong", epoch: "ulong", requests: `Request[${TABLE_SIZE}]` });

export const profilerRuntime = new RuntimeLibrary({
  files: [warpsSource],
  records,
  constants: { WARP_SIZE, TABLE_SIZE, SECTOR_BYTES: 32, BANKS: 32, MAX_PROBES: 16 },
});
