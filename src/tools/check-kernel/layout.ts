// The records in device memory that the launch code, the instrumented kernel and the helpers in runtime/ share.

import { alignUp, SLACK_BYTES } from "../../ir/core/launch-block.ts";
import { Records } from "../instrument/records.ts";

export const RECORDS = new Records();

/** Bytes of an object that the host has mapped. */
export const MAPPED = RECORDS.define("Mapped", { start: "ulong", end: "ulong", for_writing: "uint" });

/** The descriptor of a buffer, image or variable. Shadows are given as distances from its address, or 0 for none. */
export const OBJECT = RECORDS.define("Object", {
  size: "ulong",
  /** The size, or 0 if every such access must take the slow path. */
  read_limit: "ulong",
  write_limit: "ulong",
  /** The definedness bits: a set bit for each bit that has been written. */
  bits: "ulong",
  /** For each word of private or local memory: the origin of its undefined bits, or the provenance of its pointer. */
  tags: "ulong",
  /** A first record for each word or, under BYTE_GRANULAR, each byte. */
  race_shadow: "ulong",
  /** From each first record to its second. */
  plane_bytes: "ulong",
  /** How far into it the kernel's argument points. */
  argument_offset: "ulong",
  /** For a footprint: the range of bytes that was accessed, with its start inverted so that zeros mean none. */
  inverted_touched_start: "ulong",
  touched_end: "ulong",
  /** 0 for private and local objects, which have an address for each work-item or group. */
  address: "ulong",
  mapped: "global Mapped *",
  mapped_count: "uint",
  flags: "uint",
  /** Which of a group's clocks orders accesses to it. */
  clock: "uint",
});

export const OBJECT_FLAGS = {
  UNCHECKED: 1,
  IS_NULL: 2,
  NO_READS: 4,
  NO_WRITES: 8,
  BYTE_GRANULAR: 16,
  IS_FREED: 32,
  /** The host may store to it while the kernel runs. */
  HOST_WRITES: 64,
} as const;
/** In the order of the CLK_*_MEM_FENCE bits. */
export const CLOCKS = { LOCAL_CLOCK: 0, GLOBAL_CLOCK: 1, IMAGE_CLOCK: 2 } as const;

/** The first objects of every launch. The arguments come next. */
export const FIXED_OBJECTS = { UNCHECKED_OBJECT: 0, NULL_OBJECT: 1, WILD_OBJECT: 2 } as const;
export const FIRST_ARGUMENT_OBJECT = 3;

/** The range of addresses that identifies an object, for pointers with no provenance. Sorted, and disjoint. */
export const REGION = RECORDS.define("Region", { first: "ulong", last: "ulong", object: "uint" });

/** A pointer this far outside an object still belongs to it. */
export const REGION_MARGIN = SLACK_BYTES / 2;

/** What went wrong at one site, for the lowest work-item. The details depend on the problem. */
export const VIOLATION = RECORDS.define("Violation", {
  count: "ulong",
  details: "ulong[3]",
  back_edges: "uint",
  site: "uint",
  problem: "uint",
  item: "uint",
});

export const LIMITS = {
  MAX_COPIES: 512,
  RECORD_BYTES: 8,
  SPILL_RECORDS: 8,
  /** The local id under which an asynchronous copy makes its accesses. */
  COPY_ITEM: 0xffff,
  /** The atomic locations that a vector clock, a release log and the launch's hash table can tell apart. */
  CLOCK_ELEMENTS: 4,
  LOG_ENTRIES: 4,
  LOCATION_COUNT: 2048,
  /** The identical iterations of a loop between two tests for deadlock. */
  SPIN_PERIOD: 1024,
  /** How long a deadlock must last while some groups have not started. */
  MAX_STUCK_PERIODS: 2 ** 14,
} as const;

export const SCOPES = { GROUP_SCOPE: 0, DEVICE_SCOPE: 1, SCOPE_COUNT: 2 } as const;

/** For each key (an atomic location), the time of the latest publication that is known. `floor` holds for all keys. */
RECORDS.define("VectorClock", {
  floor: "uint",
  keys: `uint[${LIMITS.CLOCK_ELEMENTS}]`,
  times: `uint[${LIMITS.CLOCK_ELEMENTS}]`,
});

/** What an acquire of an atomic location gains. */
export const LOCATION = RECORDS.define("Location", { lock: "uint", clock: "VectorClock" });

/** The accesses before `tick` were released through the location `key` at `time`. */
RECORDS.define("Publication", { tick: "uint", key: "uint", time: "uint" });

/** The publications of one work-item or group, oldest first. */
export const RELEASE_LOG = RECORDS.define("ReleaseLog", {
  lock: "uint",
  count: "uint",
  entries: `Publication[${LIMITS.LOG_ENTRIES}]`,
});

/** One launch. Its objects follow it. */
export const STATE = RECORDS.define("State", {
  /** Serial numbers of work-items continue from launch to launch, so old records in the race shadow expire. */
  first_serial: "uint",
  /** How many serial numbers each group takes. */
  group_stride: "uint",
  /** Where those fields start in a record. */
  tick_shift: "uint",
  item_shift: "uint",
  reports_same_values: "uint",
  lock: "uint",
  violation_count: "uint",
  notices: "uint",
  /** Counts publications. */
  time: "uint",
  spills_used: "uint",
  spill_capacity: "uint",
  region_count: "uint",
  /** Objects with higher numbers are in `svm_objects`. */
  object_count: "uint",
  /** The object of a pointer that leads into no allocation. */
  stray_object: "uint",
  svm_count: "uint",
  wants_footprint: "uint",
  item_log_mask: "uint",
  group_log_mask: "uint",
  /** For deadlock detection, and guarded by `lock`. */
  epoch: "uint",
  started_groups: "uint",
  running_groups: "uint",
  stuck_groups: "uint",
  is_deadlocked: "uint",
  /** For each site and kind, one more than the index of its violation. */
  slots: "global uint *",
  violations: "global Violation *",
  spills: "global ulong *",
  regions: "global Region *",
  /** See launch/svm-table.ts. */
  svm_objects: "global Object *",
  svm_order: "global uint *",
  /** Hash tables, by work-item, by group and by key. */
  item_logs: "global ReleaseLog *",
  group_logs: "global ReleaseLog *",
  locations: "global Location *",
  /** Constants of the instrumented code. */
  data: "global uchar *",
});

export const NOTICES = { OUT_OF_TICKS: 1, OUT_OF_SPILLS: 2, OUT_OF_COPIES: 4, LOST_POINTER: 8 } as const;

RECORDS.define("Clock", {
  /** The serial number and the tick of a record that the group's first work-item makes now. */
  stamp: "ulong",
  /** The serial number of the group's first work-item. */
  first: "uint",
  /** Records with a lower upper word have expired. */
  oldest: "uint",
  /** The tick of the last barrier. */
  ordered_before: "uint",
});

/** What a work-item's fences have left for its atomics, and the reverse, at one scope. */
RECORDS.define("Fences", {
  /** What its relaxed atomics have read, and so what an acquire fence gains. */
  observed: "VectorClock",
  /** Of its last release fence, and of the last barrier before that. 0 if there was none. */
  tick: "uint",
  barrier_tick: "uint",
  /** `tick` as of the last barrier, which any work-item of the group may publish. */
  delegated_tick: "uint",
});

export const ITEM_STATE = RECORDS.define("ItemState", {
  acquired: "VectorClock",
  fences: `Fences[${SCOPES.SCOPE_COUNT}]`,
  sub_group_ordered_before: "uint[3]",
});

/** An asynchronous copy that has not been waited for. Steps are in bytes. */
export const COPY = RECORDS.define("Copy", {
  event: "ulong",
  site: "uint",
  element_bytes: "uint",
  count: "ulong",
  to: "ulong",
  to_step: "ulong",
  from: "ulong",
  from_step: "ulong",
});

/** Follows the race shadow of a local object, so that its group can find that again. */
const LOCAL_LINK = RECORDS.define("LocalLink", { next: "ulong", records: "ulong", size: "ulong" });

/** One work-group, in local memory. Its work-items' states and its pending copies follow, if the kernel needs them. */
export const GROUP = RECORDS.define("Group", {
  state: "global State *",
  objects: "global Object *",
  items: "local ItemState *",
  copies: "local Copy *",
  /** For each work-item, if the kernel counts them. They follow the copies. */
  back_edges: "local uint *",
  local_links: "local LocalLink *",
  /** Copies from the state, for the fast paths. */
  object_count: "uint",
  wants_footprint: "uint",
  tick_shift: "uint",
  item_shift: "uint",
  number: "uint",
  first_item: "uint",
  size: "uint",
  tick: "uint",
  max_tick: "uint",
  /** Counts the convergent operations: barriers, collectives, copies and waits. */
  round: "uint",
  /** How many work-items have arrived at this round's operation, and the details of the first. */
  arrived: "uint",
  first_arrival: "uint",
  site: "uint",
  problem: "uint",
  iterations: "uint",
  arguments: "ulong",
  finished: "uint",
  copy_count: "uint",
  lost_copies: "uint",
  clocks: "Clock[3]",
  /** Room to update the records of a word. A helper that has variables of its own is compiled again for each kernel. */
  records: `ulong[${LIMITS.SPILL_RECORDS + 1}]`,
  /** Whether any of its work-items has used a fence or an atomic since the last barrier. */
  has_synchronised: "uint",
  has_delegated_fences: `uint[${SCOPES.SCOPE_COUNT}]`,
  /** The epoch in which it last tested for deadlock, and how often it has done so since. */
  epoch: "uint",
  stuck_periods: "uint",
});

/**
 * A record of past accesses is, from bit 0: the bytes touched, the kind, the spread, three flags, the site, the tick
 * and the work-item's serial number. That has the upper word, less any bits that a small launch lends to the tick.
 */
export const RECORD = {
  BYTES: 15,
  /** Two accesses conflict if at least one is plain and at least one writes. */
  PLAIN: 16,
  WRITES: 32,
  KIND: 48,
  /** The spread: the smallest scope that holds all the work-items that made this access. */
  SPREAD_SUB_GROUP: 64,
  SPREAD_GROUP: 128,
  SPREAD_ALL: 192,
  /** The work-item stored more than one value here. */
  MIXED: 256,
  /** These two are only in a first record. Without HAS_MORE, the second plane is not touched. */
  LOCKED: 512,
  HAS_MORE: 1024,
  SITE_SHIFT: 11,
} as const;

export const ACCESS_FLAGS = { IS_READ: 1, IS_WRITE: 2 } as const;
export const COLOUR_KINDS = { FLOAT_COLOUR: 0, SIGNED_COLOUR: 1, UNSIGNED_COLOUR: 2 } as const;

/** An origin's low half is the uninitialised variable, and its high half is the last object that held the bits. */
export const ORIGIN_SHIFT = 16;
/** Marks a tag that belongs to a pointer. */
export const POINTER_TAG = 0x80000000;

/** A private or local object is followed by its definedness bits and its tags, each in a plane of this size. */
export function planeBytes(sizeBytes: number): number {
  return alignUp(Math.max(sizeBytes, 1), 16);
}

export interface InlineShadows {
  readonly bits: number;
  readonly tags: number;
  readonly raceShadow: number;
  readonly recordPlaneBytes: number;
  readonly totalBytes: number;
}

/** The race shadow comes last. `bytesPerEntry` is 0 for an object whose races are not looked for. */
export function inlineShadowLayout(
  sizeBytes: number,
  hasBits: boolean,
  hasTags: boolean,
  bytesPerEntry: number,
): InlineShadows {
  const plane = planeBytes(sizeBytes);
  const end = plane * (1 + Number(hasBits) + Number(hasTags));
  const recordPlaneBytes = bytesPerEntry ? (plane / bytesPerEntry) * LIMITS.RECORD_BYTES : 0;
  return {
    bits: hasBits ? plane : 0,
    tags: hasTags ? end - plane : 0,
    raceShadow: bytesPerEntry ? end : 0,
    recordPlaneBytes,
    totalBytes: end + (bytesPerEntry ? 2 * recordPlaneBytes + alignUp(LOCAL_LINK.bytes, 16) : 0),
  };
}

export const CONSTANTS: Readonly<Record<string, number>> = {
  ...OBJECT_FLAGS,
  ...CLOCKS,
  ...FIXED_OBJECTS,
  ...NOTICES,
  ...LIMITS,
  ...RECORD,
  ...ACCESS_FLAGS,
  ...SCOPES,
  ...COLOUR_KINDS,
  ORIGIN_SHIFT,
  REGION_MARGIN,
  FIRST_TICK: 1,
  /** In a publication, matches every location. */
  ANY_KEY: 0,
};
