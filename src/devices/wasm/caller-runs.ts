// Lets the calling thread take the place of one worker, for jobs that were brief the last time.
//
// Waking the workers, and being woken by them, takes longer than many kernels do. A caller that works on
// the job needs fewer of them, or none, and sees its end at once. Only a caller that spins can do so, by
// calling `help`. If it does not, or goes back to its event loop, the workers get the job after all.

import { nowNanoseconds } from "../../os/clock.ts";
import { defined } from "../../support/assert.ts";
import type { CallerRunner } from "./caller-runner.ts";
import { WAKING_NANOSECONDS } from "./chunking.ts";
import type { Job } from "./job-ring.ts";
import type { PreparedPart } from "./prepared-launch.ts";
import type { ChunkRunner, WorkerPool } from "./worker-pool.ts";

/** For each thread. Beside a longer job, the cost of waking does not show. */
const MAX_BRIEF_NANOSECONDS = 1_500_000;
/** The caller looks after its other duties this often. */
const SLICE_NANOSECONDS = 50_000;
/** Long enough for a program that has enqueued a launch to begin waiting for it. */
const GRACE_NANOSECONDS = 20_000;

export class StandIn {
  /** While it is, no worker needs to report. */
  isActive = false;
  private readonly pool: WorkerPool;
  private readonly caller: CallerRunner;
  private readonly withdrawn: () => void;
  /** By the id of their code, for the jobs since the ring was last empty. */
  private readonly parts = new Map<number, PreparedPart>();
  private threads = 0;
  private helpers = 0;
  private expectedNanoseconds = 0;
  private isBounded = true;
  private lastSeen = 0;
  private isWithdrawalDue = false;

  constructor(pool: WorkerPool, caller: CallerRunner, withdrawn: () => void) {
    this.pool = pool;
    this.caller = caller;
    this.withdrawn = withdrawn;
  }

  /** Call it just before a job is submitted, whose kernel may use `threads`. Gives how many will work on it. */
  consider(part: PreparedPart, job: Job, threads: number, isFirst: boolean): number {
    const { variant } = part;
    const nanoseconds = (variant.nanosecondsPerGroup ?? Infinity) * job.groups;
    const isBrief = nanoseconds <= MAX_BRIEF_NANOSECONDS * job.threads && part.arena.hasSpare && !job.probes;
    if (!isBrief || !(isFirst || (this.isActive && threads === this.threads))) {
      this.withdraw();
      return job.threads;
    }
    if (isFirst) this.begin(threads);
    this.parts.set(job.plan.codeId, part);
    this.expectedNanoseconds += nanoseconds;
    this.isBounded &&= Number.isFinite(variant.workPerItem);
    // A kernel with loops may take far longer than last time, or have groups that wait for each other.
    const wanted = this.isBounded ? Math.ceil(this.expectedNanoseconds / WAKING_NANOSECONDS) : threads;
    const working = Math.max(1, Math.min(wanted, job.threads));
    this.helpers = Math.max(this.helpers, working - 1);
    this.pool.limitWorkers(this.helpers);
    return working;
  }

  /** See `Device.help`. */
  help(mayBlock: boolean): boolean {
    if (!this.isActive || !(this.isBounded || mayBlock)) return false;
    const start = nowNanoseconds();
    let hasWorked = false;
    this.lastSeen = start;
    while (this.lastSeen - start < SLICE_NANOSECONDS && this.pool.runChunk(this.run)) {
      hasWorked = true;
      this.lastSeen = nowNanoseconds();
    }
    return hasWorked;
  }

  /** For a caller that polls, but may never help. */
  withdrawIfLate(): void {
    if (this.isActive && nowNanoseconds() - this.lastSeen > GRACE_NANOSECONDS) this.withdraw();
  }

  private begin(threads: number): void {
    this.isActive = true;
    this.parts.clear();
    this.threads = threads;
    this.helpers = 0;
    this.expectedNanoseconds = 0;
    this.isBounded = true;
    this.lastSeen = nowNanoseconds();
    if (this.isWithdrawalDue) return;
    this.isWithdrawalDue = true;
    queueMicrotask(() => {
      this.isWithdrawalDue = false;
      this.withdraw();
      this.withdrawn();
    });
  }

  /** Leaves all that is pending to the workers. */
  withdraw(): void {
    if (!this.isActive) return;
    this.isActive = false;
    this.parts.clear();
    this.pool.limitWorkers(Infinity);
  }

  private readonly run: ChunkRunner = (codeId, scratch, { launchBlock, firstGroup, groups }) =>
    this.caller.runnerOf(defined(this.parts.get(codeId)))(launchBlock, scratch, firstGroup, groups);
}
