// What the ICD library and the server agree on. The C side gets these numbers in a generated header.
//
// The two share one memory file. It starts with the control area, which holds:
//
//   the ring      Requests from every host thread, in the order of the calls. A request is a header
//                 and 64-bit words; bytes are their count (all ones for NULL), then padded to a word.
//   mailboxes     One for each call in progress, and one for each of the library's threads. The server
//                 answers with a batch of actions. If the last is not RETURN, the thread sends DONE
//                 after carrying them out, and waits for the next batch.
//   handle cells  What handles point to. The loader finds the dispatch table in a cell's first word.
//
// Device memory follows. A message too large for the ring or a mailbox is written to the file
// beyond that, in the spill area of its mailbox. The version is a digest of the C sources, which
// the library passes when it starts the server.

const KIB = 1024;
const GIB = 1024 * 1024 * KIB;

const RING_OFFSET = 64 * KIB;
const RING_BYTES = 256 * KIB;
const MAILBOXES_OFFSET = RING_OFFSET + RING_BYTES;
const MAILBOX_BYTES = 4 * KIB;
const MAILBOX_COUNT = 4096;
const OBJECTS_OFFSET = MAILBOXES_OFFSET + MAILBOX_BYTES * MAILBOX_COUNT;
const CELL_BYTES = 16;
const OBJECT_COUNT = 4 * KIB * KIB;
const EVENTS_OFFSET = OBJECTS_OFFSET + CELL_BYTES * OBJECT_COUNT;
const EVENT_COUNT = 32 * KIB * KIB;

export const LAYOUT = {
  // 32-bit words, on separate cache lines where their writers differ.
  RING_HEAD_OFFSET: 0,
  /** The core from which the latest request came, and the server's; ANY_CORE after a sleep. */
  HOST_CORE_OFFSET: 4,
  RING_TAIL_OFFSET: 128,
  SERVER_CORE_OFFSET: 264,
  ANY_CORE: 65535,
  /** Set while the server is in its event loop. Whoever clears it sends a byte on the socket. */
  SERVER_ASLEEP_OFFSET: 256,
  /** Set while the server spins for a GPU. A thread that waits for it then spins too. */
  KEEP_SPINNING_OFFSET: 260,
  /** How far past DEVICE_OFFSET device memory starts in the file. Set before the server says that it is ready. */
  DEVICE_SHIFT_OFFSET: 320,
  /** Set once the host has called `exit`. */
  HOST_EXITING_OFFSET: 324,
  /** One counter for each kind of shape; see server/promises.ts. */
  EPOCHS_OFFSET: 384,
  EPOCH_COUNT: 2,

  RING_OFFSET,
  RING_BYTES,
  /** `RequestHeader` in native/icd/icd.h. */
  REQUEST_HEADER_BYTES: 40,

  MAILBOXES_OFFSET,
  MAILBOX_BYTES,
  MAILBOX_COUNT,
  /** 32 bits each of state and of the size of the batch. */
  MAILBOX_HEADER_BYTES: 8,
  MOVER_MAILBOX: 0,
  CALLBACK_MAILBOX: 1,
  /** Those up to FIRST_CALL_MAILBOX are for threads that run native kernels, which start on demand. */
  FIRST_NATIVE_KERNEL_MAILBOX: 2,
  FIRST_CALL_MAILBOX: 66,
  /** Marks a request that was posted: nobody waits for an answer. */
  NO_MAILBOX: MAILBOX_COUNT,

  /** The dispatch table's address, then 32 bits each: is it in use, and the references the host has. */
  CELL_BYTES,
  /** Cells inside the library, for the platform and its devices, which keep their handles across `fork`. */
  ROOT_COUNT: 16,
  OBJECTS_OFFSET,
  OBJECT_COUNT,
  EVENTS_OFFSET,
  EVENT_COUNT,
  CONTROL_BYTES: EVENTS_OFFSET + CELL_BYTES * EVENT_COUNT,

  DEVICE_OFFSET: 4 * GIB,
  DEVICE_BYTES: 4 * GIB,
  SPILL_OFFSET: 12 * GIB,
  SPILL_BYTES: 4 * GIB,
} as const;

/** The descriptors with which the server starts. */
export const DESCRIPTOR = { MEMORY: 3, SOCKET: 4, HOST: 5 } as const;

/** Requests other than calls, whose opcode is their place in the dispatch table. */
export const OPCODE = { DONE: 1000, SKIP_TO_START: 1001, DEFINE_STACK: 1002, FINISH_LAUNCHES: 1003 } as const;

/** Whom the server lets have its core while it spins. */
export const YIELD = { NEVER: 0, TO_HOST: 1, ALWAYS: 2 } as const;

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
  /** size of the shape, the promise's number, its epoch's value */
  ACCEPT: 5,
  /** As COPY, but a source that cannot be read is skipped. */
  PEEK: 6,
  /** the mailbox that a new thread is to serve */
  START_THREAD: 7,
} as const;

/** The C types of callbacks. */
export const SIGNATURE = { OBJECT: 0, EVENT: 1, MESSAGE: 2, SVM_FREE: 3, NATIVE_KERNEL: 4 } as const;
