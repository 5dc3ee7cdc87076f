// Tracks the launches on a GPU's stream, and reports their completion in order. An event costs a driver call and keeps
// the next kernel from starting early, so a launch that nobody is waiting for gets none. A later event covers it, or
// the stream is found to be empty.

import { nowNanoseconds } from "../../os/clock.ts";
import type { Interest, LaunchResult } from "../../runtime/device.ts";
import { messageOf } from "../../support/message-of.ts";
import type { CudaContext } from "./context.ts";
import { NOT_READY } from "./driver.ts";

const EVENT_DISABLE_TIMING = 2;
/** The driver reports elapsed time as `float` milliseconds, so the epoch is renewed before precision is lost. */
const MAX_EPOCH_NANOSECONDS = 1e9;
/** No kernel ends this soon after its launch, and asking would only hold up the next launch. */
const MIN_LAUNCH_NANOSECONDS = 2000;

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
  private wasPolled = false;
  private lastSubmitted = 0;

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
    this.lastSubmitted = nowNanoseconds();
    this.watch();
  }

  /** Completes the launches that have ended. Returns whether any are still pending. */
  poll(): boolean {
    this.wasPolled = true;
    if (this.pending.length > 0 && nowNanoseconds() - this.lastSubmitted > MIN_LAUNCH_NANOSECONDS) this.collect();
    return this.pending.length > 0;
  }

  /** Fails the pending launches. A GPU kernel cannot be stopped, so it keeps running. */
  close(): void {
    this.isClosed = true;
    for (const launch of this.pending) launch.failure ??= "the device was closed";
    this.collect();
  }

  /** Marks the context as lost: the kernel runs until the process ends, and any driver call might block on it. */
  abort(reason: string): void {
    this.open().lostReason ??= reason;
    for (const launch of this.pending) launch.failure ??= reason;
    queueMicrotask(() => this.close());
  }

  private collect(): void {
    if (this.isPolling) return;
    this.isPolling = true;
    try {
      while (this.pending.length > 0) {
        const count = this.countToEvent();
        if (!this.hasEnded(this.pending[count - 1])) break;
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
  }

  /** The number of pending launches up to the first that has an event, or else of them all. */
  private countToEvent(): number {
    const { pending } = this;
    while (this.eventless < pending.length - 1 && pending[this.eventless].end === undefined) this.eventless++;
    return this.eventless + 1;
  }

  /** A launch with no event must be the latest. */
  private hasEnded({ end }: PendingLaunch): boolean {
    const context = this.open();
    if (this.isClosed || context.lostReason !== undefined) return true;
    const { driver, kernelStream } = context;
    const status =
      end === undefined ? driver.status("cuStreamQuery", kernelStream) : driver.status("cuEventQuery", end);
    if (status === 0 || status === NOT_READY) return status === 0;
    context.lostReason = driver.explain(status);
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

  /** Sees to it that launches complete even if nobody polls. Waking a thread for that costs more than a launch. */
  private watch(): void {
    if (this.isWaiting || this.pending.length === 0) return;
    this.isWaiting = true;
    this.wasPolled = false;
    setImmediate(() => this.wait());
  }

  private wait(): void {
    const resume = (): void => {
      this.isWaiting = false;
      this.collect();
      this.watch();
    };
    const event = this.pending.length > 0 && !this.isClosed ? this.nextEvent() : undefined;
    if (event === undefined || this.wasPolled) resume();
    else this.open().driver.callInBackground("cuEventSynchronize", event, resume);
  }

  /** Records one if there is none, since a busy stream may never be empty. */
  private nextEvent(): bigint | undefined {
    const launch = this.pending[this.countToEvent() - 1];
    try {
      // A timed launch that failed has no event either. Record a timed one, since it returns to the timed pool.
      launch.end ??= this.record(launch.submission.interest === "times");
    } catch (error) {
      for (const each of this.pending) each.failure ??= messageOf(error);
    }
    return launch.end;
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
