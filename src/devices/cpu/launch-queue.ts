// Runs a device's launches in order.
//
// A launch waits here until the ring has room, is then prepared, and goes to the workers as one job
// for each part. With nothing ahead of it, a launch that is sure to be short runs on the calling
// thread instead. The time that jobs take is charged to their kernels, and when that earns a
// kernel better code, the jobs in the ring move over to it, even in mid-run.

import { nowNanoseconds } from "../../host/clock.ts";
import type { Host } from "../../host/host.ts";
import { chunk, isSmall } from "./chunking.ts";
import type { CpuMemory } from "./cpu-memory.ts";
import { createRunner, type Executable, type Runner } from "./executable.ts";
import type { Family } from "./family.ts";
import type { JobOutcome } from "./job-ring.ts";
import type { Compiled } from "./kernel-compiler.ts";
import { volume } from "./launch-shape.ts";
import { type LaunchRequest, PreparedLaunch, type PreparedPart } from "./prepared-launch.ts";
import { Scratch } from "./scratch.ts";
import { WorkerPool } from "./worker-pool.ts";

const MAX_PARTS = 9;
/** Each holds a large buffer until it ends. */
const MAX_PRINTING_LAUNCHES = 4;
const REVIEW_MILLISECONDS = 10;

interface Waiting {
  readonly request: LaunchRequest;
  next: Waiting | undefined;
}

interface Running {
  readonly launch: PreparedLaunch;
  /** Absent for a launch that failed before it began, and only waits for its turn to say so. */
  readonly job?: { readonly part: PreparedPart; readonly sequence: number; readonly threads: number };
  readonly isLast: boolean;
  isReplanned: boolean;
  chargedNanoseconds: number;
}

export class LaunchQueue {
  private readonly host: Host;
  private readonly memory: CpuMemory;
  private readonly threads: number;
  private readonly scratch: Scratch;
  private readonly runners = new WeakMap<Executable, Runner>();
  private readonly running: Running[] = [];
  private firstWaiting: Waiting | undefined;
  private lastWaiting: Waiting | undefined;
  private startedPool: WorkerPool | undefined;
  private printing = 0;
  private isAdvancing = false;
  private isReviewDue = false;
  private isClosed = false;

  constructor(host: Host, memory: CpuMemory, threads: number) {
    this.host = host;
    this.memory = memory;
    this.threads = threads;
    this.scratch = new Scratch(memory, threads);
  }

  /** Starts one worker, which takes about as long as compiling a program does. */
  warmUp(): void {
    if (this.host.hasThreads && !this.isClosed) this.pool.startWorkers(1);
  }

  add(request: LaunchRequest): void {
    const waiting = { request, next: undefined };
    if (this.firstWaiting && this.lastWaiting) this.lastWaiting.next = waiting;
    else this.firstWaiting = waiting;
    this.lastWaiting = waiting;
    this.advance();
  }

  /** Reports the launches that have ended, and starts those that can. Says whether any are pending. */
  advance(): boolean {
    if (!this.isAdvancing) {
      this.isAdvancing = true;
      try {
        // A job that completes just before `watch` sends no report, hence the last look.
        do {
          while (this.retireOne() || this.admitOne());
          this.startedPool?.watch();
        } while (this.startedPool?.hasOutcome);
      } finally {
        this.isAdvancing = false;
      }
    }
    return this.running.length > 0 || this.firstWaiting !== undefined;
  }

  discard(code: readonly Compiled[]): void {
    this.startedPool?.forget(code.map(({ executable }) => executable));
    for (const { unload } of code) unload();
  }

  close(): void {
    this.isClosed = true;
    this.abandon("the device was closed");
  }

  private get pool(): WorkerPool {
    this.startedPool ??= new WorkerPool(this.host, this.memory.wasm, this.threads, {
      progress: () => this.advance(),
      broken: (reason) => this.abandon(reason),
    });
    return this.startedPool;
  }

  /** Fails what the workers had been given. Any later launch starts new ones. */
  private abandon(failure: string): void {
    this.startedPool?.stop();
    this.startedPool = undefined;
    const now = nowNanoseconds();
    for (const [index, entry] of this.running.entries()) {
      entry.launch.record({ failure, startNanoseconds: now, endNanoseconds: now });
      this.running[index] = { ...entry, job: undefined };
    }
    this.advance();
  }

  private retireOne(): boolean {
    if (this.running.length === 0) return false;
    const { launch, job, isLast, isReplanned, chargedNanoseconds } = this.running[0];
    const outcome = job && this.pool.collect();
    if (job && !outcome) return false;
    this.running.shift();
    if (job && outcome) {
      const nanoseconds = outcome.endNanoseconds - outcome.startNanoseconds;
      const { variant, part, family } = job.part;
      if (!isReplanned) variant.nanosecondsPerGroup = (nanoseconds * job.threads) / volume(part.groupCount);
      family.charge(Math.max(0, nanoseconds - chargedNanoseconds));
      launch.record(outcome);
    }
    if (isLast) this.finish(launch);
    return true;
  }

  private finish(launch: PreparedLaunch): void {
    if (launch.request.kernel.prints) this.printing--;
    launch.finish();
  }

  private admitOne(): boolean {
    if (!this.firstWaiting) return false;
    const { request, next } = this.firstWaiting;
    if (this.startedPool && this.startedPool.room < MAX_PARTS) return false;
    if (request.kernel.prints && this.printing === MAX_PRINTING_LAUNCHES) return false;
    this.firstWaiting = next;
    if (!next) this.lastWaiting = undefined;
    if (this.isClosed) {
      const now = nowNanoseconds();
      request.done({ failure: "the device was closed", startNanoseconds: now, endNanoseconds: now });
      return true;
    }

    if (request.kernel.prints) this.printing++;
    const launch = new PreparedLaunch(request, this.memory, this.scratch);
    const isShort = this.running.length === 0 && launch.parts.every(({ part, variant }) => isSmall(part, variant));
    if (isShort || !this.host.hasThreads) this.runHere(launch);
    else this.submit(launch);
    return true;
  }

  private runHere(launch: PreparedLaunch): void {
    for (const part of launch.parts) {
      const outcome = this.runPart(part);
      part.family.charge(outcome.endNanoseconds - outcome.startNanoseconds);
      launch.record(outcome);
    }
    this.finish(launch);
  }

  private runPart({ variant: { executable }, launchBlock, plan, part }: PreparedPart): JobOutcome {
    let run = this.runners.get(executable);
    if (!run) {
      run = createRunner(executable, this.memory.wasm, this.host);
      this.runners.set(executable, run);
    }
    const startNanoseconds = nowNanoseconds();
    const failure = run(launchBlock.offsetBytes, plan.scratchOffset, 0, volume(part.groupCount));
    return { failure, startNanoseconds, endNanoseconds: nowNanoseconds() };
  }

  private submit(launch: PreparedLaunch): void {
    const entry = { launch, isReplanned: false, chargedNanoseconds: 0 };
    if (launch.parts.length === 0) this.running.push({ ...entry, isLast: true });
    for (const part of launch.parts) {
      const shares = chunk(part.part, part.variant, launch.request.kernel.threads);
      this.pool.share(part.variant.executable);
      const sequence = this.pool.submit({ ...shares, plan: part.plan, launchBlock: part.launchBlock.offsetBytes });
      this.running.push({
        ...entry,
        job: { part, sequence, threads: shares.threads },
        isLast: part === launch.parts.at(-1),
      });
      this.pool.startWorkers(shares.threads);
    }
    this.scheduleReview();
  }

  private scheduleReview(): void {
    if (this.isReviewDue || this.running.length === 0) return;
    this.isReviewDue = true;
    const watched = this.running[0];
    const since = nowNanoseconds();
    this.host.remind(REVIEW_MILLISECONDS, () => {
      this.isReviewDue = false;
      this.advance();
      const current = this.running.at(0);
      if (current?.job) {
        // A long job is charged as it goes, so that it need not end before it can be helped.
        const nanoseconds = current === watched ? nowNanoseconds() - since : 0;
        current.chargedNanoseconds += nanoseconds;
        const { family } = current.job.part;
        family.charge(nanoseconds);
        family.improve();
        this.replan(family);
      }
      this.scheduleReview();
    });
  }

  private replan(family: Family): void {
    for (const entry of this.running) {
      const { launch, job } = entry;
      if (job?.part.family !== family || entry.isReplanned) continue;
      const variant = family.best(launch.integers);
      const plan = variant === job.part.variant ? undefined : launch.planFor(job.part.part, variant);
      if (!plan) continue;
      this.pool.share(variant.executable);
      this.pool.replan(job.sequence, plan);
      entry.isReplanned = true;
    }
  }
}
