// Runs a device's launches in order.
//
// A launch waits here until the ring has room, is then prepared, and goes to the workers as one job
// for each part. With nothing ahead of it, a launch that is sure to be short runs on the calling
// thread instead, and that thread may join in a brief one (see stand-in.ts). The time that jobs take is
// charged to their kernels, and when that earns a kernel better code, the jobs in the ring move over
// to it, even in mid-run.

import { nowNanoseconds } from "../../os/clock.ts";
import type { Environment } from "../../os/environment.ts";
import type { Launch, LaunchResult } from "../../runtime/device.ts";
import type { Compiled } from "../jit/kernel-compiler.ts";
import { CallerRunner } from "./caller-runner.ts";
import { StandIn } from "./caller-runs.ts";
import { isShort, jobFor } from "./chunking.ts";
import type { LoadedKernel } from "./launch-plans.ts";
import { type LaunchRequest, PreparedLaunch, type PreparedPart, planOf } from "./prepared-launch.ts";
import { Scratch } from "./scratch.ts";
import type { WasmMemory } from "./wasm-memory.ts";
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
  /** Undefined in a launch that has failed, and only waits for its turn to say so. */
  part: PreparedPart | undefined;
  readonly isLast: boolean;
  readonly sequence: number;
  readonly threads: number;
  chargedNanoseconds: number;
}

export class LaunchQueue {
  private readonly environment: Environment;
  private readonly memory: WasmMemory;
  private readonly threads: number;
  private readonly scratch: Scratch;
  private readonly caller: CallerRunner;
  private readonly running: Running[] = [];
  private firstWaiting: Waiting | undefined;
  private lastWaiting: Waiting | undefined;
  private startedPool: WorkerPool | undefined;
  private standIn: StandIn | undefined;
  private printing = 0;
  private awaited = 0;
  private isAdvancing = false;
  private isReviewDue = false;
  private isClosed = false;

  constructor(environment: Environment, memory: WasmMemory, threads: number) {
    this.environment = environment;
    this.memory = memory;
    this.threads = threads;
    this.scratch = new Scratch(memory, threads);
    this.caller = new CallerRunner(environment, memory.wasm);
  }

  /** Starts one worker, which takes about as long as compiling a program does. */
  warmUp(): void {
    if (this.environment.hasThreads && !this.isClosed) this.pool.startWorkers(1);
  }

  /** For a launch whose times are not wanted: runs it now, if it is the very one that has just been run. */
  repeat(kernel: LoadedKernel, launch: Launch): LaunchResult | undefined {
    return this.firstWaiting ? undefined : this.caller.repeat(kernel, launch);
  }

  add(request: LaunchRequest): void {
    const waiting = { request, next: undefined };
    if (this.firstWaiting && this.lastWaiting) this.lastWaiting.next = waiting;
    else this.firstWaiting = waiting;
    this.lastWaiting = waiting;
    this.advance();
  }

  /** See `Device.poll`. */
  poll(): boolean {
    if (this.running.length > 0) this.standIn?.withdrawIfLate();
    return this.advance();
  }

  /** See `Device.help`. Blocking in one launch must not hold back the news of another. */
  help(mayBlock: boolean): boolean {
    return this.running.length > 0 && this.standIn?.help(mayBlock && this.running.length === 1) === true;
  }

  /** Reports the launches that have ended, and starts those that can. Says whether any are pending. */
  private advance(): boolean {
    if (!this.isAdvancing) {
      this.isAdvancing = true;
      try {
        // A job that completes just before `watch` sends no report, hence the last look.
        do {
          while (this.retireOne() || this.admitOne());
          if (this.running.length > 0 && !this.standIn?.isActive) this.watch();
        } while (this.startedPool?.hasOutcome);
      } finally {
        this.isAdvancing = false;
      }
    }
    return this.running.length > 0 || this.firstWaiting !== undefined;
  }

  discard(code: readonly Compiled[]): void {
    this.caller.forget();
    this.startedPool?.forget(code.map(({ executable }) => executable));
    for (const { unload } of code) unload();
  }

  /** What the jobs hold is freed only once no thread can write to it. */
  async abort(failure: string): Promise<void> {
    this.standIn = undefined;
    await this.startedPool?.stop();
    this.abandon(failure);
  }

  close(): void {
    this.isClosed = true;
    this.caller.forget();
    this.abandon("the device was closed");
  }

  private get pool(): WorkerPool {
    this.startedPool ??= new WorkerPool(this.environment, this.memory.wasm, this.threads, {
      progress: () => this.advance(),
      broken: (reason) => this.abandon(reason),
    });
    return this.startedPool;
  }

  /** A report takes a core from a worker, so it is asked for only when there is something to do. Reviews see the rest. */
  private watch(): void {
    const { running } = this;
    const isPressed = this.firstWaiting !== undefined;
    let index = isPressed ? running.length >> 1 : running.length - 1;
    if (this.awaited > 0 || this.printing > 0) index = 0;
    this.startedPool?.watch(running[index].sequence);
  }

  /** Fails what the workers had been given. Any later launch starts new ones. */
  private abandon(failure: string): void {
    void this.startedPool?.stop();
    this.startedPool = undefined;
    this.standIn = undefined;
    const now = nowNanoseconds();
    for (const entry of this.running) {
      entry.launch.record(failure, now, now);
      entry.part = undefined;
    }
    this.advance();
  }

  private retireOne(): boolean {
    if (this.running.length === 0) return false;
    const { launch, part, isLast, threads, chargedNanoseconds } = this.running[0];
    const outcome = part && this.pool.collect();
    if (part && !outcome) return false;
    this.running.shift();
    if (part && outcome) {
      const nanoseconds = outcome.endNanoseconds - outcome.startNanoseconds;
      if (part.upgrades.length === 0) part.variant.nanosecondsPerGroup = (nanoseconds * threads) / part.recipe.groups;
      part.recipe.family.charge(Math.max(0, nanoseconds - chargedNanoseconds));
      if (part.challenge) part.recipe.family.judge(part.challenge, outcome);
      launch.record(outcome.failure, outcome.startNanoseconds, outcome.endNanoseconds);
    }
    if (isLast) {
      launch.release();
      this.report(launch);
    }
    return true;
  }

  private report(launch: PreparedLaunch): void {
    if (launch.request.kernel.prints) this.printing--;
    if (launch.request.isAwaited) this.awaited--;
    launch.report();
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
    if (request.isAwaited) this.awaited++;
    this.caller.forget();
    const launch = new PreparedLaunch(request, this.memory, this.scratch);
    if (!this.environment.hasThreads || (this.running.length === 0 && isShort(launch.parts))) {
      this.caller.run(launch);
      this.report(launch);
    } else {
      this.submit(launch);
    }
    return true;
  }

  private submit(launch: PreparedLaunch): void {
    const { pool } = this;
    this.standIn ??= new StandIn(pool, this.caller, () => this.advance());
    if (launch.failure !== undefined) {
      const sequence = this.running.at(-1)?.sequence ?? 0;
      this.running.push({ launch, part: undefined, isLast: true, sequence, threads: 0, chargedNanoseconds: 0 });
      return;
    }
    for (let index = 0; index < launch.parts.length; index++) {
      const part = launch.parts[index];
      const job = jobFor(part, launch.request.kernel.threads);
      pool.share(part.variant.executable);
      if (part.challenge) pool.share(part.challenge.rival.executable);
      const threads = this.standIn.consider(part, job, launch.request.kernel.threads, this.running.length === 0);
      const sequence = pool.submit(job);
      const isLast = index === launch.parts.length - 1;
      this.running.push({ launch, part, isLast, sequence, threads, chargedNanoseconds: 0 });
      pool.startWorkers(job.threads);
    }
    pool.keepAlive(true);
    if (!this.isReviewDue) this.scheduleReview();
  }

  /** A review that finds nothing to do lets the process exit. That is cheaper than doing so after each launch. */
  private scheduleReview(): void {
    this.isReviewDue = true;
    const watched = this.running[0];
    const since = nowNanoseconds();
    this.environment.remind(REVIEW_MILLISECONDS, () => {
      this.advance();
      const current = this.running.at(0);
      // A long job is charged as it goes, so that it need not end before it can be helped.
      if (current) this.review(current, current === watched ? nowNanoseconds() - since : 0);
      this.isReviewDue = false;
      if (current) this.scheduleReview();
      else this.startedPool?.keepAlive(false);
    });
  }

  private review(current: Running, nanoseconds: number): void {
    const family = current.part?.recipe.family;
    current.chargedNanoseconds += nanoseconds;
    family?.charge(nanoseconds);
    family?.improve();
    for (const { launch, part, sequence } of this.running) {
      const better = part && launch.upgrade(part);
      if (!better) continue;
      // It knows only the code that a job was submitted with.
      this.standIn?.withdraw();
      this.pool.share(better.variant.executable);
      this.pool.replan(sequence, planOf(better.variant, better.arena));
    }
  }
}
