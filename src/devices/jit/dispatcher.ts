// Feeds a device's launches to its executor, in order, as their code becomes ready.
//
// An executor can only be stopped as a whole. So a launch that has an abort signal is submitted when all
// before it have ended, and nothing follows it until it has ended too.

import type { LaunchResult } from "../../runtime/device.ts";
import { Fifo } from "../shared/fifo.ts";
import type { Executor } from "./executor.ts";
import type { PendingLaunch, Submission } from "./pending-launch.ts";

const ABORTED = "it was aborted";

export class Dispatcher<Code> {
  private readonly executor: Executor<Code>;
  private readonly waiting = new Fifo<PendingLaunch<Code>>();
  /** The submissions that have not ended. */
  private submitted = 0;
  /** The launch that has the executor to itself. */
  private exclusive: PendingLaunch<Code> | undefined;
  /** The calls of the executor's `abort` that have not settled. */
  private aborts = 0;
  /** Whether the latest launch to end has failed. */
  private hasLastFailed = false;
  private isAdvancing = false;
  private isClosed = false;

  constructor(executor: Executor<Code>) {
    this.executor = executor;
  }

  /** Whether a launch waits here, or would have to. */
  get isHolding(): boolean {
    return this.waiting.first !== undefined || this.exclusive !== undefined;
  }

  add(launch: PendingLaunch<Code>): void {
    const isBehindOthers = this.waiting.first !== undefined;
    this.waiting.push(launch);
    // Its code is compiled while those ahead of it wait or run.
    if (isBehindOthers && !this.isClosed) launch.selectCode();
    this.advance();
  }

  /** Submits or fails all that can be. An executor may end a launch at once, so this is a loop and not a recursion. */
  advance(): void {
    if (this.isAdvancing) return;
    this.isAdvancing = true;
    try {
      for (let next = this.waiting.first; next && this.step(next); next = this.waiting.first);
    } finally {
      this.isAdvancing = false;
    }
  }

  /** Fails every launch that is pending. */
  abort(reason: string): Promise<void> {
    for (const launch of this.waiting) launch.failure ??= reason;
    return this.stopExecutor(reason);
  }

  /** The device has failed what was submitted. */
  close(): void {
    this.isClosed = true;
    this.advance();
  }

  /** Returns whether it made progress. */
  private step(next: PendingLaunch<Code>): boolean {
    const { signal } = next.launch;
    if (this.isClosed) next.failure ??= "the device was closed";
    if (signal?.aborted) next.failure ??= ABORTED;
    if (this.aborts > 0) return false;
    if (next.launch.isChained) {
      if (this.submitted > 0 && !this.executor.skipsAfterFailure) return false;
      if (this.submitted === 0 && this.hasLastFailed) next.failure ??= "the launch before it failed";
    }
    if (next.failure !== undefined) {
      if (this.submitted > 0) return false;
      this.waiting.shift();
      this.leaveExclusive();
      this.hasLastFailed = true;
      next.reportFailure();
      return true;
    }
    if (this.exclusive !== next && (signal || this.exclusive)) {
      if (this.submitted > 0) return false;
      this.exclusive = next;
      signal?.addEventListener("abort", this.abortExclusive);
    }
    const submission = next.prepare();
    if (!submission) return next.failure !== undefined;
    if (submission.isLast) this.waiting.shift();
    this.submitted++;
    // What waits here can go on only when the JIT hears of an end, so it must hear soon.
    const interest = submission.isLast && !this.isHolding ? next.interest : "times";
    this.executor.submit(submission, (result) => this.ended(submission, result), interest);
    return true;
  }

  private ended(submission: Submission<Code>, result: LaunchResult): void {
    this.submitted--;
    if (submission.isLast) this.leaveExclusive();
    this.hasLastFailed = submission.hasFailed || result.failure !== undefined;
    submission.ended(result);
    this.advance();
  }

  private leaveExclusive(): void {
    this.exclusive?.launch.signal?.removeEventListener("abort", this.abortExclusive);
    this.exclusive = undefined;
  }

  private readonly abortExclusive = (): void => {
    if (this.submitted > 0) void this.stopExecutor(ABORTED);
    else this.advance();
  };

  private async stopExecutor(reason: string): Promise<void> {
    this.aborts++;
    await this.executor.abort(reason);
    this.aborts--;
    this.advance();
  }
}
