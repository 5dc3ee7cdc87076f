// The thread pool (native/pool) as its driver sees it. It is in this process (local-pool.ts), or in the host program.

import type { Segment, SegmentRange } from "../../runtime/memory/segment.ts";
import type { InstructionSet } from "../../target/cpu.ts";
import type { MemoryMapper } from "../wasm/memory-mapper.ts";
import { POOL_CALL, RING, SLOT } from "./pool-protocol.ts";

/** Writable memory of the pool's process, between guards. */
export interface PoolMapping extends SegmentRange {
  unmap(): void;
}

/** A method throws if its system call fails. Sizes of mappings are multiples of POOL.GUARD_BYTES. */
export interface Pool {
  readonly ring: Ring;
  /** The best that its processor has, if Cleat has a back end for any. */
  readonly instructionSet: InstructionSet | undefined;
  /** If the pool is in a host program: all of its memory, so that an offset is an address. */
  readonly hostSegment?: Segment;
  /** The driver sets this. It is called from the event loop when the ring has a report. */
  onReport: () => void;
  /** False while the host program replays launches and waits for them by itself. */
  isAttended(): boolean;
  /** One of POOL_CALL. */
  call(operation: number, a?: number, b?: number, c?: number): number;
  /** The ring must have room. Gives the job's number. */
  submit(job: Uint8Array): number;
  mapPrivate(sizeBytes: number): PoolMapping;
  /** Memory that this process can view too. */
  mapShared(sizeBytes: number): PoolMapping;
  /** The same, at one address in both processes. Undefined if the pool's has something else there; another try may work. */
  mapAtSameAddress(sizeBytes: number): PoolMapping | undefined;
  /** Keeps the pool's process from ever using the addresses of some memory of this one. False if it already does. */
  reserve(address: number, sizeBytes: number): boolean;
  /** If a profiler of the system's is to learn where kernels' code is. */
  readonly nameCode?: (address: number, sizeBytes: number, name: string) => void;
  /** If the pool is in another process: lets that map a WebAssembly memory. */
  createMapper?(): MemoryMapper;
  /** Whether this process has to wait for a report before it exits. */
  keepAlive(needed: boolean): void;
  /** No job may be pending. */
  close(): void;
}

/** The driver's view of `Ring` in native/pool/ring.h. Jobs are numbered by signed 32-bit integers, which wrap. */
export class Ring {
  readonly staging: Uint8Array;
  private readonly words: Int32Array;

  constructor(buffer: ArrayBufferLike, offsetBytes: number) {
    this.words = new Int32Array(buffer, offsetBytes, RING.STAGING_OFFSET / 4);
    this.staging = new Uint8Array(buffer, offsetBytes + RING.STAGING_OFFSET, RING.STAGING_BYTES);
  }

  get room(): number {
    return RING.SLOT_COUNT - ((this.load(RING.SUBMITTED_OFFSET) - this.load(RING.RETIRED_OFFSET)) | 0);
  }

  get hasReport(): boolean {
    return this.load(RING.HAS_REPORT_OFFSET) !== 0;
  }

  set maxThreads(count: number) {
    this.store(RING.MAX_THREADS_OFFSET, count);
  }

  /** For how long replayed jobs may run before a report. */
  set reportMicroseconds(microseconds: number) {
    this.store(RING.REPORT_MICROSECONDS_OFFSET, microseconds);
  }

  /** Whether all jobs before `endJob` are. */
  isComplete(endJob: number): boolean {
    return ((this.load(RING.COMPLETED_OFFSET) - endJob) | 0) >= 0;
  }

  /** Frees the slots of the jobs before `endJob`. */
  retire(endJob: number): void {
    this.store(RING.RETIRED_OFFSET, endJob);
  }

  /** Asks for one report, when the jobs before `endJob` are complete. It replaces any earlier request. */
  requestReport(endJob: number): void {
    this.store(RING.REPORT_AT_OFFSET, endJob - 1);
    this.store(RING.WANTS_REPORT_OFFSET, 1);
  }

  clearReport(): void {
    this.store(RING.HAS_REPORT_OFFSET, 0);
  }

  /** One of FAILURE. */
  failureOf(job: number): number {
    return this.words[(slotOffset(job) + SLOT.FAILURE_OFFSET) / 4];
  }

  /** `field` is the offset of one of a slot's times. */
  timeOf(job: number, field: number): number {
    const index = (slotOffset(job) + field) / 4;
    return this.words[index + 1] * 2 ** 32 + (this.words[index] >>> 0);
  }

  private load(offsetBytes: number): number {
    return Atomics.load(this.words, offsetBytes / 4);
  }

  private store(offsetBytes: number, value: number): void {
    // Other threads read these words for every job, and a store would take the line from their caches.
    if (this.load(offsetBytes) !== (value | 0)) Atomics.store(this.words, offsetBytes / 4, value);
  }
}

function slotOffset(job: number): number {
  return RING.SLOTS_OFFSET + (job & (RING.SLOT_COUNT - 1)) * RING.SLOT_BYTES;
}

/** `operation` is READ, if the memory is known to be mapped, or else PEEK. */
export function readFromPool(pool: Pool, operation: number, address: number, sizeBytes: number): Uint8Array {
  const bytes = new Uint8Array(sizeBytes);
  for (let done = 0; done < sizeBytes; done += RING.STAGING_BYTES) {
    const pieceBytes = Math.min(RING.STAGING_BYTES, sizeBytes - done);
    const copiedBytes = pool.call(operation, address + done, pieceBytes);
    bytes.set(pool.ring.staging.subarray(0, copiedBytes), done);
    if (copiedBytes < pieceBytes) return bytes.subarray(0, done + copiedBytes);
  }
  return bytes;
}

export function writeToPool(pool: Pool, address: number, bytes: Uint8Array): void {
  for (let done = 0; done < bytes.length; done += RING.STAGING_BYTES) {
    const piece = bytes.subarray(done, done + RING.STAGING_BYTES);
    pool.ring.staging.set(piece);
    pool.call(POOL_CALL.WRITE, address + done, piece.length);
  }
}
