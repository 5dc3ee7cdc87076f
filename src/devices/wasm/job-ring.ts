// The jobs that the main thread and the workers share, in order, in memory that kernels cannot reach.
//
// A job is cut into equal *units* of groups. One job is open at a time. Workers claim chunks of its units from
// one counter, and whoever finishes the last chunk opens the next job, so a row of short launches runs without
// the main thread. A claim names no job: it is a piece of whichever job is open, and that job stays open until
// the claim is finished. So a worker that is preempted between reading the counter and changing it does no harm.

import { nowNanoseconds } from "../../os/clock.ts";
import type { Job } from "../jit/executor.ts";

/** Addresses are offsets in the device's memory. */
export interface RingJob extends Omit<Job<unknown>, "code" | "launchBlock" | "scratchBytes"> {
  readonly codeId: number;
  readonly launchBlock: number;
  readonly scratchOffset: number;
  /** From one worker's scratch memory to the next's. */
  readonly scratchStride: number;
}

export interface JobOutcome {
  readonly failure: string | undefined;
  readonly startNanoseconds: number;
  readonly endNanoseconds: number;
}

export interface Claim extends Pick<RingJob, "codeId" | "launchBlock" | "firstGroup" | "groups"> {
  readonly slot: number;
  readonly units: number;
  readonly scratch: number;
}

export const RING_CAPACITY = 512;

// Indices of 32-bit words. What different threads write is on different cache lines.
const LINE = 16;
const RING = { unclaimed: 0, completed: LINE, pending: LINE + 1, messages: 3 * LINE };
const REPORT = { isWanted: 2 * LINE, sequence: 2 * LINE + 1 };
const SLOTS = 4 * LINE;
const SLOT_WORDS = 4 * LINE;
const ASLEEP_FLAGS = SLOTS + RING_CAPACITY * SLOT_WORDS;
// Within a slot.
const SLOT = { codeId: 0, scratchOffset: 1, scratchStride: 2, launchBlock: 3, units: 4, minChunk: 5, maxChunk: 6 };
const THREADS = 7;
const FAILED = 8;
const UNFINISHED = LINE;
const FAILURE_TEXT = 2 * LINE;
/** Indices of doubles, within a slot. */
const REAL = { firstGroup: 5, groups: 6, groupsPerUnit: 7, start: 9, end: 10 };

/** Waking a thread takes tens of microseconds. With a job under way, the next is worth a longer wait. */
const SPIN_NANOSECONDS = { idle: 20_000, busy: 200_000 };

/** Jobs are numbered from 0, modulo 2^32. */
export class JobRing {
  readonly buffer: SharedArrayBuffer;
  private readonly words: Int32Array;
  private readonly reals: Float64Array;

  static create(workers: number): JobRing {
    return new JobRing(new SharedArrayBuffer(4 * (ASLEEP_FLAGS + workers * LINE)));
  }

  constructor(buffer: SharedArrayBuffer) {
    this.buffer = buffer;
    this.words = new Int32Array(buffer);
    this.reals = new Float64Array(buffer);
  }

  // For the main thread.

  get completed(): number {
    return Atomics.load(this.words, RING.completed);
  }

  submit(sequence: number, job: RingJob): void {
    const { words, reals } = this;
    const slot = slotOf(sequence);
    const units = Math.ceil(job.groups / job.groupsPerUnit);
    words[slot + SLOT.codeId] = job.codeId;
    words[slot + SLOT.scratchOffset] = job.scratchOffset;
    words[slot + SLOT.scratchStride] = job.scratchStride;
    words[slot + SLOT.launchBlock] = job.launchBlock;
    words[slot + SLOT.units] = units;
    words[slot + SLOT.minChunk] = job.minChunk;
    words[slot + SLOT.maxChunk] = job.maxChunk;
    words[slot + THREADS] = job.threads;
    words[slot + FAILED] = 0;
    words[slot + UNFINISHED] = units;
    reals[slot / 2 + REAL.firstGroup] = job.firstGroup;
    reals[slot / 2 + REAL.groups] = job.groups;
    reals[slot / 2 + REAL.groupsPerUnit] = job.groupsPerUnit;
    if (Atomics.add(words, RING.pending, 1) === 0) this.open(slot);
  }

  outcome(sequence: number): JobOutcome {
    const slot = slotOf(sequence);
    const hasFailed = this.words[slot + FAILED] !== 0;
    return {
      failure: hasFailed ? new TextDecoder().decode(this.textOf(slot).filter((byte) => byte !== 0)) : undefined,
      startNanoseconds: this.reals[slot / 2 + REAL.start],
      endNanoseconds: this.reals[slot / 2 + REAL.end],
    };
  }

  /** Asks for one message, when this job or a later one completes. It replaces any earlier request. */
  requestReport(sequence: number): void {
    Atomics.store(this.words, REPORT.sequence, sequence);
    Atomics.store(this.words, REPORT.isWanted, 1);
  }

  /** Sends the workers back to their event loops until they have had so many messages. */
  announceMessages(count: number): void {
    Atomics.store(this.words, RING.messages, count);
    this.wake((this.words.length - ASLEEP_FLAGS) / LINE);
  }

  // For a worker.

  claim(worker: number): Claim | undefined {
    const { words, reals } = this;
    for (;;) {
      const left = Atomics.load(words, RING.unclaimed);
      const likely = slotOf(this.completed);
      const threads = words[likely + THREADS];
      if (left === 0 || worker >= threads) return undefined;
      const guided = Math.min(Math.ceil(left / (2 * threads)), words[likely + SLOT.maxChunk]);
      const units = Math.min(left, Math.max(guided, words[likely + SLOT.minChunk]));
      if (Atomics.compareExchange(words, RING.unclaimed, left, left - units) !== left) continue;

      const slot = slotOf(this.completed);
      const groupsPerUnit = reals[slot / 2 + REAL.groupsPerUnit];
      const claimedGroups = (words[slot + SLOT.units] - left) * groupsPerUnit;
      if (claimedGroups === 0) reals[slot / 2 + REAL.start] = nowNanoseconds();
      return {
        slot,
        units,
        codeId: words[slot + SLOT.codeId],
        launchBlock: words[slot + SLOT.launchBlock],
        scratch: words[slot + SLOT.scratchOffset] + worker * words[slot + SLOT.scratchStride],
        firstGroup: reals[slot / 2 + REAL.firstGroup] + claimedGroups,
        groups: Math.min(units * groupsPerUnit, reals[slot / 2 + REAL.groups] - claimedGroups),
      };
    }
  }

  hasFailed({ slot }: Claim): boolean {
    return Atomics.load(this.words, slot + FAILED) !== 0;
  }

  /** Returns whether to report to the main thread. */
  finish({ slot, units }: Claim, failure: string | undefined): boolean {
    const { words } = this;
    if (failure !== undefined && Atomics.exchange(words, slot + FAILED, 1) === 0) {
      const text = this.textOf(slot).fill(0);
      text.set(new TextEncoder().encode(failure).subarray(0, text.length));
    }
    if (Atomics.sub(words, slot + UNFINISHED, units) !== units) return false;
    this.reals[slot / 2 + REAL.end] = nowNanoseconds();
    const next = Atomics.add(words, RING.completed, 1) + 1;
    if (Atomics.sub(words, RING.pending, 1) > 1) this.open(slotOf(next));
    const isDue = ((next - Atomics.load(words, REPORT.sequence)) | 0) > 0;
    return isDue && Atomics.exchange(words, REPORT.isWanted, 0) === 1;
  }

  hasMessages(received: number): boolean {
    return Atomics.load(this.words, RING.messages) > received;
  }

  /** Blocks until there may be work or a message. */
  idle(worker: number, received: number): void {
    const { words } = this;
    const isNeeded = (): boolean =>
      (Atomics.load(words, RING.unclaimed) > 0 && worker < words[slotOf(this.completed) + THREADS]) ||
      this.hasMessages(received);
    const start = nowNanoseconds();
    while (nowNanoseconds() - start < SPIN_NANOSECONDS[Atomics.load(words, RING.pending) > 1 ? "busy" : "idle"]) {
      if (isNeeded()) return;
    }
    const flag = ASLEEP_FLAGS + worker * LINE;
    Atomics.store(words, flag, 1);
    if (isNeeded()) Atomics.store(words, flag, 0);
    else Atomics.wait(words, flag, 1);
  }

  private open(slot: number): void {
    const threads = this.words[slot + THREADS];
    Atomics.store(this.words, RING.unclaimed, this.words[slot + SLOT.units]);
    this.wake(threads);
  }

  private wake(workers: number): void {
    const { words } = this;
    for (let flag = ASLEEP_FLAGS; flag < ASLEEP_FLAGS + workers * LINE; flag += LINE) {
      if (Atomics.load(words, flag) === 1 && Atomics.exchange(words, flag, 0) === 1) Atomics.notify(words, flag);
    }
  }

  private textOf(slot: number): Uint8Array {
    return new Uint8Array(this.buffer, 4 * (slot + FAILURE_TEXT), 8 * LINE);
  }
}

function slotOf(sequence: number): number {
  return SLOTS + (sequence & (RING_CAPACITY - 1)) * SLOT_WORDS;
}
