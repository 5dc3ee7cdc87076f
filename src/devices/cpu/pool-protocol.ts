// What the thread pool (native/pool) and its driver agree on. The C side gets these numbers in a generated
// header, and asserts that its structs match them.

import { MISALIGNED_ATOMIC_ADDRESS } from "../../backends/machine/legalise/atomics.ts";

const KIB = 1024;

const SLOTS_OFFSET = KIB;
const SLOT_BYTES = KIB;
const SLOT_COUNT = 1024;
const STAGING_OFFSET = SLOTS_OFFSET + SLOT_BYTES * SLOT_COUNT;
const STAGING_BYTES = 256 * KIB;

/** `Ring` in native/pool/ring.h, which documents the fields. */
export const RING = {
  // 32-bit words.
  SUBMITTED_OFFSET: 0,
  COMPLETED_OFFSET: 64,
  RETIRED_OFFSET: 192,
  MAX_THREADS_OFFSET: 196,
  WANTS_REPORT_OFFSET: 200,
  REPORT_AT_OFFSET: 204,
  REPORT_MICROSECONDS_OFFSET: 208,
  HAS_REPORT_OFFSET: 212,

  SLOTS_OFFSET,
  SLOT_BYTES,
  SLOT_COUNT,
  STAGING_OFFSET,
  STAGING_BYTES,
  BYTES: STAGING_OFFSET + STAGING_BYTES,
} as const;

/** `Slot`. The times have 64 bits, and the failure 32. */
export const SLOT = {
  JOB_BYTES: 128,
  SUBMIT_TIME_OFFSET: 128,
  START_TIME_OFFSET: 136,
  END_TIME_OFFSET: 144,
  FAILURE_OFFSET: 152,
  /** A larger launch block has to be in device memory. */
  BLOCK_BYTES: 768,
} as const;

export const JOB_FLAG = {
  /** It ends sooner than a worker could be woken, so any waiting thread may run it. */
  SHORT: 1,
  /** It is skipped if the job before it failed. */
  CONTINUES: 2,
  /** The host program submitted it, so the driver has not seen it yet. */
  REPLAYED: 4,
  /** Times a failure, for a job that has already been run outside the ring, and only has that to report. */
  FAILED: 8,
} as const;

export const FAILURE = { NONE: 0, BAD_ACCESS: 1, TRAP: 2, CANCELLED: 3, NO_SCRATCH: 4, MISALIGNED_ATOMIC: 5 } as const;

/** What the driver can ask of the pool's process, with the operands. A negative result is an errno value. */
export const POOL_CALL = {
  /** count */
  START_WORKERS: 0,
  /** Fails the jobs that have been submitted. Repeat it until they have completed. */
  CANCEL: 1,
  /** size. Gives the address of private memory. */
  MAP: 2,
  /** size, alignment, offset. Gives the address of part of the file that is shared with the driver. */
  MAP_SHARED: 3,
  /** address, size. For any kind. */
  UNMAP: 4,
  /** address, size, access */
  PROTECT: 5,
  /** These two take an address and a size, and copy to or from the staging area. */
  READ: 6,
  WRITE: 7,
  /** As CANCEL, but returns only when the jobs have completed. */
  DRAIN: 8,
  /** size. As MAP, but it may exceed the system's memory, and is committed in small pages. */
  MAP_SPARSE: 9,
  /** As READ, but it stops where the memory ends. Both give the number of bytes that they copied. */
  PEEK: 10,
  /** address, size. Gives 1 if that range was free, and is now taken by pages that cannot be touched. */
  RESERVE_AT: 11,
  /** address, size, offset. As MAP_SHARED, in a range that has been reserved. */
  MAP_SHARED_AT: 12,
} as const;

export const ACCESS = { READ: 0, WRITE: 1, EXECUTE: 2 } as const;

export const POOL = {
  WORKER_STACK_BYTES: 16 * KIB * KIB,
  /** What a thread keeps free below a kernel's frame, for signal handlers and a runtime's guard pages. */
  STACK_RESERVE_BYTES: 192 * KIB,
  /** On each side of a mapping. Loads from there give zero, and stores fault. The largest page size divides it. */
  GUARD_BYTES: 64 * KIB,
  HUGE_PAGE_BYTES: 2 * KIB * KIB,
  MISALIGNED_ATOMIC_ADDRESS,
} as const;
