// The records that the debugger's engine shares with scheduler.cl, and with the kernel that it schedules.

import { alignUp, MAX_ALIGN_BYTES } from "../../../ir/core/launch-block.ts";
import type { WorkItemQuery } from "../../../ir/core/ops.ts";
import { Records } from "../../instrument/records.ts";
import { RuntimeLibrary } from "../../instrument/runtime-library.ts";
import schedulerSource from "./scheduler.cl?raw";

export const MAX_WATCHPOINTS = 8;
export const MAX_WATCHED_BYTES = 256;

/** A work-item is `EXCHANGING` while it waits at a sub-group operation, and `WAITING` at a barrier. */
export const STATE = { READY: 0, WAITING: 1, EXCHANGING: 2, DONE: 3 } as const;
/** How much one launch of the scheduler runs. A round takes each ready work-item to its next wait. */
export const EXTENT = { ONE_ITEM: 0, ONE_ROUND: 1, WHOLE_GROUPS: 2 } as const;
export const EVENT_KIND = { NO_EVENT: 0, STEP: 1, TRAP: 2, WATCH: 3, INTERRUPT: 4 } as const;
export const TRAP_FLAGS = { IS_FINDING: 1, IS_IGNORABLE: 2 } as const;

const records = new Records();

/** The answers to the work-item functions, for the first work-item of a group. */
export const IDS = records.define<Exclude<WorkItemQuery, "localId">>("Ids", {
  globalId: "ulong[3]",
  groupId: "ulong[3]",
  localSize: "ulong[3]",
  globalSize: "ulong[3]",
  enqueuedLocalSize: "ulong[3]",
  groupCount: "ulong[3]",
  globalOffset: "ulong[3]",
  workDim: "ulong[3]",
  maxSubGroupSize: "ulong[3]",
});

/** A group's memory is this header, its local variables, its local arguments and then its frames. */
export const GROUP = records.define("Group", {
  ids: "Ids",
  number: "ulong",
  frames_offset: "ulong",
  end_offset: "ulong",
  size: "uint",
  is_open: "uint",
});
export const LOCALS_OFFSET = alignUp(GROUP.bytes, MAX_ALIGN_BYTES);

/** The header of a work-item's frame. The current line at each depth of calls follows, and then its variables. */
export const FRAME = records.define("Frame", {
  group: "global Group *",
  local_id: "ulong[3]",
  /** When it arrived at `site`, which is 0 until it starts. */
  time: "ulong",
  site: "uint",
  state: "uint",
  /** Counted as the checker counts them, so that the moment of a finding can be found again. */
  back_edges: "uint",
  /** Its operand, at a sub-group operation. */
  posted: "uint",
});

/** A place where a work-item suspends. Its number is the coroutine's state. */
export const SITE = records.define("Site", {
  /** The `STATE` that a work-item takes on arriving here. */
  state: "uint",
  /** Equal for all sites on one line of one call, and never 0. */
  line: "uint",
  depth: "uint",
  /** The site's traps are those from here up to the next site's. */
  first_trap: "uint",
});

/** A breakpoint, or the moment of a finding. */
export const TRAP = records.define("Trap", {
  /** The only work-item that it applies to, unless the group is `ANY_GROUP`. */
  group: "ulong",
  item: "uint",
  flags: "uint",
  back_edges: "uint",
  /** The number of a compiled condition, or 0. */
  condition: "uint",
});
export const ANY_GROUP = -1;

/** With a group, `address` is an offset in that group's memory. `bytes` are the contents when last compared. */
export const WATCH = records.define("Watch", {
  group: "ulong",
  address: "ulong",
  size: "ulong",
  bytes: `ulong[${MAX_WATCHED_BYTES / 8}]`,
});

/** A reason to stop. `index` is that of the trap or watch. */
export const EVENT = records.define("Event", {
  time: "ulong",
  group: "ulong",
  item: "uint",
  kind: "uint",
  index: "uint",
});

/** The scheduler's inputs and outputs. A launch has one such record. */
export const CONTROL = records.define("Control", {
  ids: "Ids",
  sites: "global Site *",
  traps: "global Trap *",
  frames_offset: "ulong",
  frame_bytes: "ulong",
  /** Where in a frame the operands of its sub-group arrive. */
  received_offset: "ulong",

  extent: "ulong",
  item: "ulong",
  /** `WHOLE_GROUPS` goes on to later groups, in the same memory, up to this one. */
  end_group: "ulong",
  /** Counts the arrivals of work-items at sites. The scheduler stops when it reaches `stop_time`. */
  time: "ulong",
  stop_time: "ulong",
  is_stopped: "ulong",

  /** This work-item has an event at each new line that is fewer calls deep than `step_depth`. */
  step_group: "ulong",
  step_item: "ulong",
  step_depth: "ulong",
  /** How many more hits of ignorable traps are passed over. */
  ignore_count: "ulong",
  /** A search does not stop at events, but keeps the last one before `search_end`. */
  is_searching: "ulong",
  search_end: "ulong",
  interrupt: "ulong",
  event: "Event",
  watch_count: "ulong",
  watches: `Watch[${MAX_WATCHPOINTS}]`,
});

export const debuggerRuntime = new RuntimeLibrary({
  files: [schedulerSource],
  records,
  constants: { ...STATE, ...EXTENT, ...EVENT_KIND, ...TRAP_FLAGS },
});
