// What the ICD library and the server agree on. The C side gets these numbers in a generated header.
//
// The two share one memory file. It starts with the control area, which holds:
//
//   the ring      Requests from every host thread, in the order of the calls. A request is a header
//                 and 64-bit words; bytes are their count (all ones for NULL), then padded to a word.
//   mailboxes     One for each call in progress, and one for each of the library's threads. The server
//                 answers with a batch of actions. If the last is not RETURN, the thread sends DONE
//                 after carrying them out, and waits for the next batch.
//   the jobs      The ring of the thread pool that runs kernels in the host program (native/pool).
//   handle cells  What handles point to. The loader finds the dispatch table in a cell's first word.
//
// A message too large for the ring or a mailbox is written to the file beyond that, in the spill area
// of its mailbox. Device memory that both processes map comes last. The version is a digest of the C
// sources, which the library passes when it starts the server.

import { RING } from "../devices/cpu/pool-protocol.ts";

const KIB = 1024;
const GIB = 1024 * 1024 * KIB;

const RING_OFFSET = 64 * KIB;
const RING_BYTES = 256 * KIB;
const MAILBOXES_OFFSET = RING_OFFSET + RING_BYTES;
const MAILBOX_BYTES = 4 * KIB;
const MAILBOX_COUNT = 4096;
const JOBS_OFFSET = MAILBOXES_OFFSET + MAILBOX_BYTES * MAILBOX_COUNT;
const OBJECTS_OFFSET = JOBS_OFFSET + Math.ceil(RING.BYTES / (64 * KIB)) * 64 * KIB;
const CELL_BYTES = 16;
const OBJECT_COUNT = 4 * KIB * KIB;
const EVENTS_OFFSET = OBJECTS_OFFSET + CELL_BYTES * OBJECT_COUNT;
const EVENT_COUNT = 32 * KIB * KIB;

export const LAYOUT = {
  // 32-bit words, on separate cache lines where their writers differ.
  RING_HEAD_OFFSET: 0,
  /** The core of the latest request, and the one on which the server is awake. Each counts from 1. */
  HOST_CORE_OFFSET: 4,
  SERVER_CORE_OFFSET: 268,
  RING_TAIL_OFFSET: 128,
  /** Set while the server is in its event loop. Whoever clears it sends a byte on the socket. */
  SERVER_ASLEEP_OFFSET: 256,
  /** Set while the server spins for a GPU. A call that waits for it then does not sleep. */
  KEEP_SPINNING_OFFSET: 260,
  /** Set while some command, or its output or callback, still needs the server. The library then replays no launch. */
  SERVER_HAS_WORK_OFFSET: 264,
  /** See server/calls/validation-cache.ts. */
  EPOCH_OFFSET: 384,

  RING_OFFSET,
  RING_BYTES,
  /** `RequestHeader` in native/icd/icd.h. */
  REQUEST_HEADER_BYTES: 48,

  MAILBOXES_OFFSET,
  MAILBOX_BYTES,
  MAILBOX_COUNT,
  /** `Mailbox` in native/icd/icd.h. */
  MAILBOX_HEADER_BYTES: 16,
  TRANSFER_MAILBOX: 0,
  CALLBACK_MAILBOX: 1,
  /** Those up to FIRST_CALL_MAILBOX are for threads that run native kernels, which start on demand. */
  FIRST_NATIVE_KERNEL_MAILBOX: 2,
  FIRST_CALL_MAILBOX: 66,
  /** Marks a request that was posted: nobody waits for an answer. */
  NO_MAILBOX: MAILBOX_COUNT,

  /** `Cell` in native/icd/icd.h. */
  CELL_BYTES,
  /** The class of an object whose calls are never posted. */
  NO_CLASS: 1,
  NEW_BLOCK: 0x8000,
  /** Cells inside the library, for the platform and its devices, which keep their handles across `fork`. */
  ROOT_COUNT: 16,
  OBJECTS_OFFSET,
  OBJECT_COUNT,
  EVENTS_OFFSET,
  EVENT_COUNT,
  CONTROL_BYTES: EVENTS_OFFSET + CELL_BYTES * EVENT_COUNT,

  JOBS_OFFSET,
  /** The library's tables for replaying launches; see server/calls/replay.ts. */
  ARGUMENT_BLOCK_COUNT: 8192,
  MAX_BLOCK_ARGUMENTS: 128,
  PREPARED_COUNT: 2048,
  MAX_PREPARED_JOBS: 4,
  /** Marks a launch that none of the library's prepared launches suits. */
  WANTS_PREPARED: 0xffffffff,
  /** Of the launches that the library cannot replay. */
  POSTS_BETWEEN_WAITS: 64,

  SPILL_OFFSET: 4 * GIB,
  SPILL_BYTES: 4 * GIB,
  DEVICE_OFFSET: 4 * GIB * (1 + MAILBOX_COUNT),
  /** No part of the file is used twice, and only what is in use takes memory. */
  FILE_BYTES: 2 ** 52,
} as const;

/** The descriptors with which the server starts. */
export const DESCRIPTOR = { MEMORY: 3, SOCKET: 4, HOST: 5 } as const;

/** Requests other than calls, whose opcode is their place in the table of entry points. */
export const OPCODE = { DONE: 1000, SKIP_TO_START: 1001, DEFINE_STACK: 1002, FINISH_LAUNCHES: 1003 } as const;

/** Which of a request's keys an entry of the validation cache is for. The general one covers more requests. */
export const KEY = { EXACT: 0, GENERAL: 1 } as const;

/** In a request's header, in place of the id of an entry for a launch. */
export const CACHE_ID = { NONE: 0, SETS_ARGUMENT: 1, WANTS_EXACT: 2, FIRST_LAUNCH: 3 } as const;

export const MAILBOX = { EMPTY: 0, SLEEPING: 1, FULL: 2 } as const;

/** An action is one of these words, then its operands. */
export const ACTION = {
  /** status, value */
  RETURN: 0,
  /** address, bytes */
  STORE: 1,
  /** bytes in a row, rows, slices, then address, row pitch and slice pitch of the target and of the source */
  COPY: 2,
  /** bytes */
  PRINT: 3,
  /** signature, function, user data, handle, status, bytes */
  CALL: 4,
  /** one of KEY, id, epoch or 0, bytes of the payload */
  CACHE: 5,
  /** As COPY, but a source that cannot be read is skipped. */
  PEEK: 6,
  /** the mailbox that a new thread is to serve */
  START_THREAD: 7,
  /** As COPY, but with the bytes of a pattern in place of the source. */
  FILL: 8,
  /**
   * How often the launch may be posted, and a prepared launch's number or 0. With a number: failures, the count
   * of jobs, then as bytes the guarded bits, the patched bits, and each job.
   */
  PREPARE: 9,
  /** As COPY, but writes only the pages that differ. */
  UPDATE: 10,
  /** As RETURN, but the thread sends DONE first. */
  DONE_AND_RETURN: 11,
} as const;

/** The C types of callbacks. */
export const SIGNATURE = { OBJECT: 0, EVENT: 1, MESSAGE: 2, SVM_FREE: 3, NATIVE_KERNEL: 4 } as const;
