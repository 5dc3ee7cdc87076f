// The memory that the engine shares with a resumable kernel. Offsets are in 64-bit words.

import type { Builder } from "../../ir/core/builder.ts";
import type { Value } from "../../ir/core/module.ts";
import type { Access, Attributes, WorkItemQuery } from "../../ir/core/ops.ts";
import { I64 } from "../../ir/core/types.ts";
import type { Allocation } from "../../runtime/device.ts";
import { CPU_SUB_GROUP_SIZE } from "../../target/cpu.ts";

export const QUERIES: readonly WorkItemQuery[] = [
  "globalId",
  "localId",
  "groupId",
  "globalSize",
  "localSize",
  "enqueuedLocalSize",
  "groupCount",
  "globalOffset",
  "workDim",
];
/** A table of ids has three words for each query. */
export const ID_WORDS = 3 * QUERIES.length;

export const MAX_WATCHES = 8;
export const MAX_WATCHED_BYTES = 256;
/** An address, a size, and the bytes that were last there. */
export const WATCH_WORDS = 2 + MAX_WATCHED_BYTES / 8;

/** One for a launch. It begins with the ids of the first work-item of the group that is to run. */
export const CONTROL = {
  /** One more than the linear local id of the only work-item that may run; 0 lets all. */
  ONLY: ID_WORDS,
  /** A work-item stops at a new line if it is fewer calls deep than this. */
  STEP_DEPTH: ID_WORDS + 1,
  INTERRUPT: ID_WORDS + 2,
  /** The byte offset of the frames in the group's memory, which begins with its local memory. */
  FRAMES: ID_WORDS + 3,
  /** Once a work-item has stopped: bits of `WHY`, and its linear local id. No other then runs. */
  WHY: ID_WORDS + 4,
  STOPPED: ID_WORDS + 5,
  WATCH_COUNT: ID_WORDS + 6,
  WATCHES: ID_WORDS + 7,
  /** Two words for each site: whether it has a breakpoint, and one more than the fewest laps of a finding there. */
  BREAKPOINTS: ID_WORDS + 7 + MAX_WATCHES * WATCH_WORDS,
} as const;

/** One for a work-item. Its variables follow. */
export const FRAME = {
  STATE: 0,
  /** One more than the site where it goes on; 0 at the start. */
  PLACE: 1,
  /** How often it has gone round any loop of the source, as the checker counts that. */
  LAPS: 2,
  /** At a sub-group operation: how early that is in the kernel, its operand, and then each lane's. */
  ORDER: 3,
  POSTED: 4,
  RECEIVED: 5,
  /** For each depth of calls, the line that it is on. */
  LINES: 5 + CPU_SUB_GROUP_SIZE,
} as const;

export const STATE = { READY: 0, WAITING: 1, DONE: 2, EXCHANGING: 3 } as const;
export const WHY = { AT_STEP: 1, AT_BREAKPOINT: 2, AT_WATCH: 4, AT_INTERRUPT: 8, AT_FINDING: 16 } as const;

export const WORD: Access = { space: "global", alignBytes: 8 };

export function loadWord(build: Builder, base: Value, word: number): Value {
  return build.load(I64, build.offset(base, 8 * word), WORD);
}

export function loadId(build: Builder, table: Value, { query, dimension }: Attributes["workItem"]): Value {
  return loadWord(build, table, 3 * QUERIES.indexOf(query) + dimension);
}

export function wordsOf({ range }: Allocation): BigUint64Array {
  return new BigUint64Array(range.segment.buffer, range.offsetBytes, Math.floor(range.sizeBytes / 8));
}
