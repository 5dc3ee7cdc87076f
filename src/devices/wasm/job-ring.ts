// The jobs that the main thread and the workers share, in order, in memory that kernels cannot reach.
//
// A job is one part of a launch, cut into equal *units* of groups. One job is open at a time.
// Workers claim chunks of its units from one counter, and whoever finishes the last chunk opens
// the next job, so a row of short launches runs without the main thread. A claim names no job: it
// is a piece of whichever job is open, and that job stays open until the claim is finished. So a
// worker that dozes off between reading the counter and changing it can do no harm.

/** Which code runs a job, and where each thread's scratch memory is. */
export interface Plan {
  readonly codeId: number;
  readonly scratchOffset: number;
  readonly scratchStride: number;
}

/** Other code that is timed against the plan's on the first units of each claim, with the same scratch memory. */
export interface Probes {
  readonly codeId: number;
  /** At most, for each of the two. */
  readonly units: number;
  readonly rivalGoesFirst: boolean;
}

export interface ProbeTimes {
  readonly currentNanoseconds: number;
  readonly rivalNanoseconds: number;
}

export interface Job {
  readonly plan: Plan;
  readonly probes?: Probes;
  readonly launchBlock: number;
  readonly groups: number;
  readonly groupsPerUnit: number;
  /** Bounds on the units in one claim. */
  readonly minChunk: number;
  readonly maxChunk: number;
  /** The first so many workers take part. */
  readonly threads: number;
}

export interface JobOutcome extends ProbeTimes {
  readonly failure: string | undefined;
  readonly startNanoseconds: number;
  readonly endNanoseconds: number;
}

export interface Claim {
  readonly slot: number;
  readonly units: number;
  readonly launchBlock: number;
  readonly firstGroup: number;
  readonly groups: number;
  readonly groupsPerUnit: number;
}

export interface JobRing {
  readonly buffer: SharedArrayBuffer;
  readonly capacity: number;

  // For the main thread. Jobs are numbered from 0, modulo 2^32.
  submit(sequence: number, job: Job): void;
  /** Has the rest of a job run by other code. Twice per job at most. */
  replan(sequence: number, plan: Plan): void;
  completed(): number;
  outcome(sequence: number): JobOutcome;
  /** Asks for one message, when this job or a later one completes. It replaces any earlier request. */
  requestReport(sequence: number): void;
  /** Sends the workers back to their event loops until they have had so many messages. */
  announceMessages(count: number): void;
  /** Leaves all jobs to the first so many workers, though one that is just then claiming may get a last chunk. */
  limitWorkers(count: number): void;

  // For a worker, or for the main thread as worker -1.
  claim(worker: number): Claim | undefined;
  /** Undefined once the job has failed. */
  planFor(claim: Claim): Plan | undefined;
  /** Undefined if the job has none, or is no longer run by `plan`. */
  probesFor(claim: Claim, plan: Plan): Probes | undefined;
  addProbeTimes(claim: Claim, currentNanoseconds: number, rivalNanoseconds: number): void;
  /** Says whether to report to the main thread. */
  finish(claim: Claim, failure: string | undefined): boolean;
  hasMessages(received: number): boolean;
  /** Blocks until there may be work or a message. */
  idle(worker: number, received: number): void;
}

/** Makes a ring, or joins the one in `shared`. Workers get this function as text, so it refers to nothing outside itself. */
export function openJobRing(workers: number, now: () => number, shared?: SharedArrayBuffer): JobRing {
  // Indices of 32-bit words. What different threads write is on different cache lines.
  const LINE = 16;
  const RING = { unclaimed: 0, completed: LINE, pending: LINE + 1, messages: 3 * LINE, benched: 3 * LINE + 1 };
  const REPORT = { isWanted: 2 * LINE, sequence: 2 * LINE + 1 };
  const ASLEEP_FLAGS = 4 * LINE;
  const SLOTS = ASLEEP_FLAGS + workers * LINE;
  const SLOT = { plan: 0, newPlan: 3, launchBlock: 6, units: 7, minChunk: 8, maxChunk: 9, threads: 10, failed: 11 };
  const UNFINISHED = LINE;
  const PROBE = { codeId: LINE + 6, units: LINE + 7, rivalGoesFirst: LINE + 8, current: LINE + 9, rival: LINE + 10 };
  /** The unit of the probes' times, which lets a word hold half an hour. */
  const TICK_NANOSECONDS = 1000;
  /** A thread that loses its core in a probe would otherwise outweigh all the rest. */
  const MAX_PROBE_RATIO = 4;
  /** A plan cannot be rewritten while workers read it, so each has a place of its own. */
  const LAST_PLAN = LINE + 11;
  const FAILURE_TEXT = 2 * LINE;
  const SLOT_WORDS = 4 * LINE;
  /** Indices of doubles, within a slot. */
  const REAL = { groups: 6, groupsPerUnit: 7, start: 9, end: 10 };
  const CAPACITY = 512;
  const NO_CODE = 0;
  /** Waking a thread takes tens of microseconds. With a job under way, the next is worth a longer wait. */
  const SPIN_NANOSECONDS = { idle: 20_000, busy: 200_000 };

  const buffer = shared ?? new SharedArrayBuffer(4 * (SLOTS + CAPACITY * SLOT_WORDS));
  const words = new Int32Array(buffer);
  const reals = new Float64Array(buffer);
  const slotOf = (sequence: number): number => SLOTS + (sequence & (CAPACITY - 1)) * SLOT_WORDS;
  const openSlot = (): number => slotOf(Atomics.load(words, RING.completed));
  const textOf = (slot: number): Uint8Array => new Uint8Array(buffer, 4 * (slot + FAILURE_TEXT), 8 * LINE);
  const hasMessages = (received: number): boolean => Atomics.load(words, RING.messages) > received;
  const limit = (): number => workers - Atomics.load(words, RING.benched);
  const hasWork = (worker: number): boolean =>
    Atomics.load(words, RING.unclaimed) > 0 && worker < words[openSlot() + SLOT.threads] && worker < limit();

  function wake(count: number): void {
    for (let flag = ASLEEP_FLAGS; flag < ASLEEP_FLAGS + count * LINE; flag += LINE) {
      if (Atomics.load(words, flag) === 1 && Atomics.exchange(words, flag, 0) === 1) Atomics.notify(words, flag);
    }
  }

  function open(slot: number): void {
    const threads = words[slot + SLOT.threads];
    Atomics.store(words, RING.unclaimed, words[slot + SLOT.units]);
    wake(Math.min(threads, limit()));
  }

  function limitWorkers(count: number): void {
    const benched = Math.max(0, workers - count);
    if (Atomics.exchange(words, RING.benched, benched) <= benched) return;
    if (Atomics.load(words, RING.unclaimed) > 0) wake(Math.min(words[openSlot() + SLOT.threads], limit()));
  }

  function writePlan(at: number, plan: Plan): void {
    words[at + 1] = plan.scratchOffset;
    words[at + 2] = plan.scratchStride;
    Atomics.store(words, at, plan.codeId);
  }

  function replan(sequence: number, plan: Plan): void {
    const slot = slotOf(sequence);
    const isFirst = words[slot + SLOT.newPlan] === NO_CODE;
    if (isFirst) words[slot + LAST_PLAN] = NO_CODE;
    writePlan(slot + (isFirst ? SLOT.newPlan : LAST_PLAN), plan);
  }

  function submit(sequence: number, job: Job): void {
    const slot = slotOf(sequence);
    const units = Math.ceil(job.groups / job.groupsPerUnit);
    words[slot + SLOT.newPlan] = NO_CODE;
    words[slot + SLOT.launchBlock] = job.launchBlock;
    words[slot + SLOT.units] = units;
    words[slot + SLOT.minChunk] = job.minChunk;
    words[slot + SLOT.maxChunk] = job.maxChunk;
    words[slot + SLOT.threads] = job.threads;
    words[slot + SLOT.failed] = 0;
    words[slot + UNFINISHED] = units;
    reals[slot / 2 + REAL.groups] = job.groups;
    reals[slot / 2 + REAL.groupsPerUnit] = job.groupsPerUnit;
    words[slot + PROBE.codeId] = job.probes?.codeId ?? NO_CODE;
    if (job.probes) words.set([job.probes.units, Number(job.probes.rivalGoesFirst), 0, 0], slot + PROBE.units);
    writePlan(slot + SLOT.plan, job.plan);
    if (Atomics.add(words, RING.pending, 1) === 0) open(slot);
  }

  function claim(worker: number): Claim | undefined {
    for (;;) {
      const left = Atomics.load(words, RING.unclaimed);
      const likely = openSlot();
      const threads = words[likely + SLOT.threads];
      if (left === 0 || worker >= threads || worker >= limit()) return undefined;
      // Chunks shrink as the job nears its end, so that the threads finish together.
      const guided = Math.min(Math.ceil(left / (2 * threads)), words[likely + SLOT.maxChunk]);
      const units = Math.min(left, Math.max(guided, words[likely + SLOT.minChunk]));
      if (Atomics.compareExchange(words, RING.unclaimed, left, left - units) !== left) continue;

      const slot = openSlot();
      const groupsPerUnit = reals[slot / 2 + REAL.groupsPerUnit];
      const firstGroup = (words[slot + SLOT.units] - left) * groupsPerUnit;
      if (firstGroup === 0) reals[slot / 2 + REAL.start] = now();
      const groups = Math.min(units * groupsPerUnit, reals[slot / 2 + REAL.groups] - firstGroup);
      return { slot, units, launchBlock: words[slot + SLOT.launchBlock], firstGroup, groups, groupsPerUnit };
    }
  }

  function planFor({ slot }: Claim): Plan | undefined {
    if (Atomics.load(words, slot + SLOT.failed) !== 0) return undefined;
    let at = slot + SLOT.plan;
    if (Atomics.load(words, slot + SLOT.newPlan) !== NO_CODE) {
      at = slot + (Atomics.load(words, slot + LAST_PLAN) === NO_CODE ? SLOT.newPlan : LAST_PLAN);
    }
    return { codeId: words[at], scratchOffset: words[at + 1], scratchStride: words[at + 2] };
  }

  function probesFor({ slot }: Claim, plan: Plan): Probes | undefined {
    const codeId = words[slot + PROBE.codeId];
    if (codeId === NO_CODE || plan.codeId !== words[slot + SLOT.plan]) return undefined;
    return { codeId, units: words[slot + PROBE.units], rivalGoesFirst: words[slot + PROBE.rivalGoesFirst] === 1 };
  }

  function addProbeTimes({ slot }: Claim, current: number, rival: number): void {
    const ticks = (own: number, other: number): number =>
      Math.round(Math.min(own, MAX_PROBE_RATIO * other) / TICK_NANOSECONDS);
    Atomics.add(words, slot + PROBE.current, ticks(current, rival));
    Atomics.add(words, slot + PROBE.rival, ticks(rival, current));
  }

  function finish({ slot, units }: Claim, failure: string | undefined): boolean {
    if (failure !== undefined && Atomics.exchange(words, slot + SLOT.failed, 1) === 0) {
      const text = textOf(slot).fill(0);
      text.set(new TextEncoder().encode(failure).subarray(0, text.length));
    }
    if (Atomics.sub(words, slot + UNFINISHED, units) !== units) return false;
    reals[slot / 2 + REAL.end] = now();
    const next = Atomics.add(words, RING.completed, 1) + 1;
    if (Atomics.sub(words, RING.pending, 1) > 1) open(slotOf(next));
    const isDue = ((next - Atomics.load(words, REPORT.sequence)) | 0) > 0;
    return isDue && Atomics.exchange(words, REPORT.isWanted, 0) === 1;
  }

  function outcome(sequence: number): JobOutcome {
    const slot = slotOf(sequence);
    const failed = words[slot + SLOT.failed] !== 0;
    return {
      failure: failed ? new TextDecoder().decode(textOf(slot).filter((byte) => byte !== 0)) : undefined,
      startNanoseconds: reals[slot / 2 + REAL.start],
      endNanoseconds: reals[slot / 2 + REAL.end],
      currentNanoseconds: words[slot + PROBE.current] * TICK_NANOSECONDS,
      rivalNanoseconds: words[slot + PROBE.rival] * TICK_NANOSECONDS,
    };
  }

  function patience(worker: number): number {
    if (worker >= limit()) return 0;
    if (Atomics.load(words, RING.pending) > 1) return SPIN_NANOSECONDS.busy;
    // The main thread is at work on one core, so the program that waits for the job needs this one.
    return limit() < workers ? 0 : SPIN_NANOSECONDS.idle;
  }

  function idle(worker: number, received: number): void {
    const isNeeded = (): boolean => hasWork(worker) || hasMessages(received);
    const start = now();
    while (now() - start < patience(worker)) if (isNeeded()) return;
    const flag = ASLEEP_FLAGS + worker * LINE;
    Atomics.store(words, flag, 1);
    if (isNeeded()) Atomics.store(words, flag, 0);
    else Atomics.wait(words, flag, 1);
  }

  return {
    buffer,
    capacity: CAPACITY,
    submit,
    replan,
    completed: () => Atomics.load(words, RING.completed),
    outcome,
    requestReport: (sequence) => {
      Atomics.store(words, REPORT.sequence, sequence);
      Atomics.store(words, REPORT.isWanted, 1);
    },
    announceMessages: (count) => {
      Atomics.store(words, RING.messages, count);
      wake(workers);
    },
    limitWorkers,
    claim,
    planFor,
    probesFor,
    addProbeTimes,
    finish,
    hasMessages,
    idle,
  };
}
