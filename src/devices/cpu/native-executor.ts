// Runs prepared launches in order, as jobs on the thread pool's ring. The host program may put some there by itself,
// and then this only follows them.

import { nowNanoseconds } from "../../os/clock.ts";
import {
  DeviceError,
  failureOf,
  type Interest,
  type Launch,
  type LaunchResult,
  type Replay,
} from "../../runtime/device.ts";
import { messageOf } from "../../support/message-of.ts";
import type { Executor, PreparedLaunch, Reuse } from "../jit/executor.ts";
import type { CodeTarget, GeneratedCode } from "../jit/generate-code.ts";
import { Fifo } from "../shared/fifo.ts";
import { pollLoop } from "../shared/poll-loop.ts";
import type { FlatMemory } from "./flat-memory.ts";
import { loadCode, type MachineCode, unloadCode } from "./machine-code.ts";
import type { Pool } from "./pool.ts";
import { FAILURE, JOB_FLAG, POOL_CALL, SLOT } from "./pool-protocol.ts";
import { StagedLaunch } from "./staged-launch.ts";

/** Each holds a large buffer until it ends. */
const MAX_PRINTING_LAUNCHES = 4;
const CANCEL_RETRY_MILLISECONDS = 1;
/** The JIT needs the time of replays for its profile, and gets it at intervals that double between these. */
const REPORT_MICROSECONDS = { first: 2000, last: 1_000_000 };

export const FAILURES: Readonly<Record<number, string>> = {
  [FAILURE.BAD_ACCESS]: "it accessed memory outside every buffer",
  [FAILURE.MISALIGNED_ATOMIC]: "it used an atomic operation on a misaligned address",
  [FAILURE.TRAP]: "it reached a trap, or code that cannot be reached",
  [FAILURE.NO_SCRATCH]: "the system has no memory left for its private and local variables; try smaller work-groups",
};

/** A launch, from its submission to its end. */
interface TrackedLaunch {
  readonly prepared: PreparedLaunch<MachineCode>;
  readonly done: (result: LaunchResult) => void;
  readonly isAwaited: boolean;
  /** If the host program submitted it. */
  readonly reuse: Reuse | undefined;
  staged: StagedLaunch | undefined;
  /** Equal if it never got on the ring. */
  firstJob: number;
  endJob: number;
  failure: string | undefined;
}

export class NativeExecutor implements Executor<MachineCode> {
  readonly target: CodeTarget;
  readonly skipsAfterFailure = true;
  /** The number after that of the last job that it knows of. */
  endJob = 0;
  private readonly pool: Pool;
  private readonly memory: FlatMemory;
  private readonly waiting = new Fifo<TrackedLaunch>();
  private readonly running: TrackedLaunch[] = [];
  /** The latest launch that this put on the ring. */
  private latest: TrackedLaunch | undefined;
  private workers = 0;
  private failedJobs = 0;
  /** Of the running launches. */
  private printing = 0;
  private awaited = 0;
  private replayedMicroseconds = 0;
  private cancelReason = "it was stopped";
  private readonly followThreads = pollLoop({
    advance: () => this.retireOne() || this.startOne(),
    watch: () => this.watch(),
    hasOutcome: () => this.running.length > 0 && this.pool.ring.isComplete(this.running[0].endJob),
  });
  private isClosed = false;

  constructor(pool: Pool, memory: FlatMemory, target: CodeTarget) {
    this.pool = pool;
    this.memory = memory;
    this.target = target;
    pool.onReport = () => void this.poll();
  }

  get hasDeferredWork(): boolean {
    return this.waiting.first !== undefined || this.printing > 0;
  }

  install(code: GeneratedCode, kernelName: string): MachineCode {
    const loaded = loadCode(this.pool, code);
    this.pool.nameCode?.(loaded.address, code.bytes.length, kernelName);
    return loaded;
  }

  uninstall(code: MachineCode): void {
    if (!this.isClosed) unloadCode(this.pool, code);
  }

  submit(prepared: PreparedLaunch<MachineCode>, done: TrackedLaunch["done"], interest: Interest): void {
    this.waiting.push(track(prepared, done, interest, undefined));
    this.poll();
  }

  /** See `DeviceKernel.replayOf`. */
  replayOf(launch: Launch): Replay | undefined {
    const { prepared, staged } = this.latest ?? {};
    const reuse = prepared?.launch === launch ? prepared.reuse : undefined;
    if (!prepared || !reuse || !staged?.isSelfContained || !reuse.isCurrent()) return undefined;
    const { ring } = this.pool;
    const jobCount = prepared.jobs.length;
    this.replayedMicroseconds = 0;
    ring.reportMicroseconds = REPORT_MICROSECONDS.first;
    return {
      jobs: prepared.jobs.map((_, index) => staged.encode(index, JOB_FLAG.REPLAYED).slice()),
      argumentOffsets: reuse.argumentOffsets,
      failures: this.failedJobs,
      isCurrent: () => reuse.isCurrent(),
      record: (nanoseconds) => this.recordReplays(reuse, nanoseconds),
      collect: (firstJob) => {
        const endJob = (firstJob + jobCount) | 0;
        if (this.running.length > 0 || !ring.isComplete(endJob) || ring.failureOf(endJob - 1) !== FAILURE.NONE)
          return false;
        this.endJob = endJob;
        this.recordReplays(
          reuse,
          ring.timeOf(endJob - 1, SLOT.END_TIME_OFFSET) - ring.timeOf(firstJob, SLOT.START_TIME_OFFSET),
        );
        ring.retire(endJob);
        return true;
      },
      adopt: (firstJob, done, interest) => {
        this.endJob = (firstJob + jobCount) | 0;
        this.follow({ ...track(prepared, done, interest, reuse), firstJob, endJob: this.endJob });
        this.poll();
      },
    };
  }

  /** Reports the launches that have ended, and starts those that can. Says whether any are pending. */
  poll(): boolean {
    this.followThreads();
    return this.running.length > 0 || this.waiting.first !== undefined;
  }

  async abort(reason: string): Promise<void> {
    this.failPending(reason);
    // An interrupt misses a thread that is just entering a kernel.
    do {
      if (!this.isClosed) this.pool.call(POOL_CALL.CANCEL);
      await new Promise((resolve) => setTimeout(resolve, CANCEL_RETRY_MILLISECONDS));
    } while (!this.pool.ring.isComplete(this.endJob));
    this.poll();
  }

  close(): void {
    if (this.isClosed) return;
    this.failPending("the device was closed");
    this.pool.call(POOL_CALL.DRAIN);
    this.poll();
    this.isClosed = true;
    this.pool.close();
  }

  private failPending(reason: string): void {
    this.cancelReason = reason;
    for (const run of this.waiting) run.failure ??= reason;
  }

  /** A report takes a core from a worker, so it is asked for only when there is something to do. */
  private watch(): void {
    const { running, latest, pool } = this;
    pool.keepAlive(running.length > 0);
    if (running.length === 0) return;
    if (!pool.isAttended()) {
      if (latest && !pool.ring.isComplete(latest.endJob)) pool.ring.requestReport(latest.endJob);
      return;
    }
    // Half way through, there is time to refill the ring.
    const index =
      this.awaited > 0 || this.printing > 0 ? 0 : this.waiting.first ? running.length >> 1 : running.length - 1;
    pool.ring.requestReport(running[index].endJob);
  }

  private startOne(): boolean {
    const run = this.waiting.first;
    if (!run) return false;
    const { jobs, prints } = run.prepared;
    if (this.pool.ring.room < jobs.length || (prints && this.printing === MAX_PRINTING_LAUNCHES)) return false;
    this.waiting.shift();
    run.firstJob = this.endJob;
    try {
      if (run.failure === undefined) {
        for (const { threads } of jobs) this.startWorkers(threads);
        run.staged = new StagedLaunch(run.prepared, this.memory);
        for (let index = 0; index < jobs.length; index++)
          this.endJob = (this.pool.submit(run.staged.encode(index)) + 1) | 0;
        this.latest = run;
      }
    } catch (error) {
      run.failure = failureOf(error);
    }
    run.endJob = this.endJob;
    this.follow(run);
    return true;
  }

  private startWorkers(count: number): void {
    if (count <= this.workers) return;
    try {
      this.pool.call(POOL_CALL.START_WORKERS, count);
    } catch (error) {
      throw new DeviceError(`the system refused ${count} threads (${messageOf(error)}); try a lower --threads`);
    }
    this.workers = count;
  }

  private follow(run: TrackedLaunch): void {
    this.running.push(run);
    this.printing += Number(run.prepared.prints);
    this.awaited += Number(run.isAwaited);
  }

  private retireOne(): boolean {
    const { ring } = this.pool;
    const run = this.running.at(0);
    if (!run || !ring.isComplete(run.endJob)) return false;
    this.running.shift();
    this.printing -= Number(run.prepared.prints);
    this.awaited -= Number(run.isAwaited);
    const { firstJob, endJob, reuse } = run;
    let { failure } = run;
    for (let job = firstJob; job !== endJob; job = (job + 1) | 0) {
      if (ring.failureOf(job) === FAILURE.NONE) continue;
      this.failedJobs = (this.failedJobs + 1) >>> 0;
      failure ??= FAILURES[ring.failureOf(job)] ?? this.cancelReason;
    }
    const hasRun = firstJob !== endJob;
    const startNanoseconds = hasRun ? ring.timeOf(firstJob, SLOT.START_TIME_OFFSET) : nowNanoseconds();
    const endNanoseconds = hasRun ? ring.timeOf(endJob - 1, SLOT.END_TIME_OFFSET) : startNanoseconds;
    const submitNanoseconds = reuse && ring.timeOf(firstJob, SLOT.SUBMIT_TIME_OFFSET);
    if (reuse) this.recordReplays(reuse, endNanoseconds - startNanoseconds);
    ring.retire(endJob);
    run.done({ failure, output: run.staged?.release(), startNanoseconds, endNanoseconds, submitNanoseconds });
    return true;
  }

  private recordReplays(reuse: Reuse, nanoseconds: number): void {
    reuse.record(nanoseconds);
    this.replayedMicroseconds += nanoseconds / 1000;
    const doublings = Math.max(0, Math.floor(Math.log2(this.replayedMicroseconds / REPORT_MICROSECONDS.first)));
    this.pool.ring.reportMicroseconds = Math.min(REPORT_MICROSECONDS.first * 2 ** doublings, REPORT_MICROSECONDS.last);
  }
}

function track(
  prepared: TrackedLaunch["prepared"],
  done: TrackedLaunch["done"],
  interest: Interest,
  reuse: Reuse | undefined,
): TrackedLaunch {
  return {
    prepared,
    done,
    isAwaited: interest !== "none",
    reuse,
    staged: undefined,
    firstJob: 0,
    endJob: 0,
    failure: undefined,
  };
}
