// Tracks the launches in launch on a GPU's stream with CUDA events, and reports their completion in
// order. A launch that nobody is waiting for gets no event; a later event covers it.

import { nowNanoseconds } from "../../os/clock.ts";
import type { Interest, LaunchResult } from "../../runtime/device.ts";
import { messageOf } from "../../support/message-of.ts";
import type { CudaContext } from "./context.ts";
import { NOT_READY } from "./driver.ts";

const EVENT_DISABLE_TIMING = 2;
/** The driver reports elapsed time as `float` milliseconds, so the epoch is renewed before precision is lost. */
const MAX_EPOCH_NANOSECONDS = 1e9;

export interface Submission {
  /** Decides which events to record. Each costs a driver call, and a timed one stalls the GPU between kernels. */
  readonly interest: Interest;
  /** Both may throw a `DeviceError`. `finish` runs once the kernel has ended, and returns what it printed. */
  launch(): void;
  finish(): LaunchResult["output"];
  done(result: LaunchResult): void;
}

/** A GPU event and the host time at which it happened, for converting GPU times to the host's clock. */
interface Epoch {
  readonly event: bigint;
  readonly nanoseconds: number;
}

interface PendingLaunch {
  readonly submission: Submission;
  start: bigint | undefined;
  end: bigint | undefined;
  failure: string | undefined;
}

export class Stream {
  private readonly open: () => CudaContext;
  private readonly pending: PendingLaunch[] = [];
  private readonly spareEvents = { timed: [] as bigint[], untimed: [] as bigint[] };
  /** How many launches at the front of `pending` are known to have no event. */
  private eventless = 0;
  private epoch: Epoch | undefined;
  private isClosed = false;
  private isWaiting = false;
  private isPolling = false;

  constructor(open: () => CudaContext) {
    this.open = open;
  }

  submit(submission: Submission): void {
    const launch: PendingLaunch = { submission, start: undefined, end: undefined, failure: undefined };
    try {
      if (submission.interest === "times") {
        this.renewEpoch();
        launch.start = this.record(true);
      }
      submission.launch();
      if (submission.interest !== "none") launch.end = this.record(submission.interest === "times");
    } catch (error) {
      // A kernel that exceeds a limit of the compiler fails its launch, just as a driver error does.
      launch.failure = messageOf(error);
    }
    this.pending.push(launch);
    if (!this.isWaiting) this.wait();
  }

  /** Completes the launches that have ended. Returns whether any are still pending. */
  poll(): boolean {
    if (this.isPolling) return true;
    this.isPolling = true;
    try {
      for (
        let count = this.countToEvent();
        count > 0 && this.hasEnded(this.pending[count - 1]);
        count = this.countToEvent()
      ) {
        const ended = this.pending.splice(0, count);
        this.eventless = 0;
        // A fault is reported at the next event, so all launches since the previous event fail together.
        const { lostReason } = this.open();
        const now = nowNanoseconds();
        for (let index = 0; index < count; index++) this.complete(ended[index], lostReason, now);
      }
    } finally {
      this.isPolling = false;
    }
    this.wait();
    return this.pending.length > 0;
  }

  /** Fails the pending launches. A GPU kernel cannot be stopped, so it keeps running. */
  close(): void {
    this.isClosed = true;
    for (const launch of this.pending) launch.failure ??= "the device was closed";
    this.poll();
  }

  /** Marks the context as lost: the kernel runs until the process ends, and any driver call might block on it. */
  abort(reason: string): void {
    this.open().lostReason ??= reason;
    for (const launch of this.pending) launch.failure ??= reason;
    queueMicrotask(() => this.close());
  }

  /** The number of pending launches up to the first that has an event. If none has, records one for the last. */
  private countToEvent(): number {
    const { pending } = this;
    while (this.eventless < pending.length && pending[this.eventless].end === undefined) this.eventless++;
    if (this.eventless < pending.length) return this.eventless + 1;
    if (pending.length === 0) return 0;
    this.eventless--;
    const latest = pending[pending.length - 1];
    try {
      // A timed launch that failed has no event either. Record a timed one, since it returns to the timed pool.
      latest.end = this.record(latest.submission.interest === "times");
    } catch (error) {
      for (const launch of pending) launch.failure ??= messageOf(error);
    }
    return pending.length;
  }

  private hasEnded(launch: PendingLaunch): boolean {
    if (launch.end === undefined || this.isClosed) return true;
    const context = this.open();
    const status = context.driver.status("cuEventQuery", launch.end);
    if (status === 0 || status === NOT_READY) return status === 0;
    context.lostReason ??= context.driver.explain(status);
    return true;
  }

  private complete(launch: PendingLaunch, lostReason: string | undefined, now: number): void {
    const { submission, start, end } = launch;
    let failure = launch.failure ?? lostReason;
    let output: LaunchResult["output"];
    let startNanoseconds = now;
    let endNanoseconds = now;
    try {
      if (failure === undefined && start !== undefined && end !== undefined) {
        startNanoseconds = (this.epoch?.nanoseconds ?? 0) + this.between(this.epoch?.event ?? start, start);
        endNanoseconds = startNanoseconds + this.between(start, end);
      }
      if (failure === undefined) output = submission.finish();
    } catch (error) {
      failure = messageOf(error);
    }
    const spare = submission.interest === "times" ? this.spareEvents.timed : this.spareEvents.untimed;
    if (start !== undefined) spare.push(start);
    if (end !== undefined) spare.push(end);
    submission.done({ failure, output, startNanoseconds, endNanoseconds });
  }

  /** Waits for the next event on a background thread, so that launches complete even if nobody polls. */
  private wait(): void {
    if (this.isWaiting || this.pending.length === 0) return;
    const event = this.pending[this.countToEvent() - 1].end;
    if (event === undefined) {
      this.poll();
      return;
    }
    this.isWaiting = true;
    this.open().driver.callInBackground("cuEventSynchronize", event, () => {
      this.isWaiting = false;
      this.poll();
    });
  }

  private record(isTimed: boolean, stream = this.open().kernelStream): bigint {
    const driver = this.open().enter();
    const spare = isTimed ? this.spareEvents.timed : this.spareEvents.untimed;
    const event = spare.pop() ?? driver.create("cuEventCreate", isTimed ? 0 : EVENT_DISABLE_TIMING);
    const status = driver.status("cuEventRecord", event, stream);
    if (status !== 0) this.open().lostReason ??= driver.explain(status);
    driver.check(status);
    return event;
  }

  private renewEpoch(): void {
    const { epoch } = this;
    if (epoch && (this.pending.length > 0 || nowNanoseconds() - epoch.nanoseconds < MAX_EPOCH_NANOSECONDS)) return;
    if (epoch) this.spareEvents.timed.push(epoch.event);
    const context = this.open();
    const event = this.record(true, context.copyStream);
    context.finishCopies();
    this.epoch = { event, nanoseconds: nowNanoseconds() };
  }

  private between(earlier: bigint, later: bigint): number {
    const milliseconds = new Float32Array(1);
    this.open().enter().call("cuEventElapsedTime", milliseconds, earlier, later);
    return milliseconds[0] * 1e6;
  }
}
