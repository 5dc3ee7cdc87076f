// Follows the launches that a GPU has been given, by an event after each, and reports them in order.

import { nowNanoseconds } from "../../os/clock.ts";
import type { Interest, LaunchResult } from "../../runtime/device.ts";
import { messageOf } from "../../support/message-of.ts";
import { NOT_READY } from "./driver.ts";
import type { Session } from "./session.ts";

const EVENT_DISABLE_TIMING = 2;
/** The driver gives times as `float` milliseconds, which blur as they grow. */
const MAX_EPOCH_NANOSECONDS = 1e9;

export interface Submission {
  /** An event costs a call, and a timed one makes the GPU pause between kernels. */
  readonly interest: Interest;
  /** Each may throw a `DeviceError`. `conclude` runs once the kernel has ended, and gives what it printed. */
  launch(): void;
  conclude(): LaunchResult["output"];
  done(result: LaunchResult): void;
}

/** An event on the GPU, and the host's time when it happened. */
interface Epoch {
  readonly event: bigint;
  readonly nanoseconds: number;
}

interface Flight {
  readonly submission: Submission;
  start: bigint | undefined;
  end: bigint | undefined;
  failure: string | undefined;
}

export class Stream {
  private readonly open: () => Session;
  private readonly flights: Flight[] = [];
  private readonly spareEvents = { timed: [] as bigint[], untimed: [] as bigint[] };
  /** So many of the first flights are known to have no event. */
  private eventless = 0;
  private epoch: Epoch | undefined;
  private isClosed = false;
  private isWaiting = false;
  private isPolling = false;

  constructor(open: () => Session) {
    this.open = open;
  }

  submit(submission: Submission): void {
    const flight: Flight = { submission, start: undefined, end: undefined, failure: undefined };
    try {
      if (submission.interest === "times") {
        this.renewEpoch();
        flight.start = this.record(true);
      }
      submission.launch();
      if (submission.interest !== "none") flight.end = this.record(submission.interest === "times");
    } catch (error) {
      // A kernel that is past one of the compiler's limits fails its launch, as a fault of the driver does.
      flight.failure = messageOf(error);
    }
    this.flights.push(flight);
    if (!this.isWaiting) this.wait();
  }

  /** Says whether any are still pending. */
  poll(): boolean {
    if (this.isPolling) return true;
    this.isPolling = true;
    try {
      for (
        let count = this.countToEvent();
        count > 0 && this.hasEnded(this.flights[count - 1]);
        count = this.countToEvent()
      ) {
        const ended = this.flights.splice(0, count);
        this.eventless = 0;
        // A fault shows at the first event after it, and the launches before that cannot be told apart.
        const { lostReason } = this.open();
        const now = nowNanoseconds();
        for (let index = 0; index < count; index++) this.land(ended[index], lostReason, now);
      }
    } finally {
      this.isPolling = false;
    }
    this.wait();
    return this.flights.length > 0;
  }

  /** A kernel cannot be stopped, so it is only no longer waited for. */
  close(): void {
    this.isClosed = true;
    for (const flight of this.flights) flight.failure ??= "the device was closed";
    this.poll();
  }

  /** The kernel runs on until the process ends, and any call of the driver might wait for it. */
  abort(reason: string): void {
    this.open().lostReason ??= reason;
    for (const flight of this.flights) flight.failure ??= reason;
    queueMicrotask(() => this.close());
  }

  /** The flights up to the first whose end can be seen. If there is none, the latest gets an event. */
  private countToEvent(): number {
    const { flights } = this;
    while (this.eventless < flights.length && flights[this.eventless].end === undefined) this.eventless++;
    if (this.eventless < flights.length) return this.eventless + 1;
    if (flights.length === 0) return 0;
    this.eventless--;
    const latest = flights[flights.length - 1];
    try {
      // A timed launch that failed has no event either, and this one goes back among the timed ones.
      latest.end = this.record(latest.submission.interest === "times");
    } catch (error) {
      for (const flight of flights) flight.failure ??= messageOf(error);
    }
    return flights.length;
  }

  private hasEnded(flight: Flight): boolean {
    if (flight.end === undefined || this.isClosed) return true;
    const session = this.open();
    const status = session.driver.status("cuEventQuery", flight.end);
    if (status === 0 || status === NOT_READY) return status === 0;
    session.lostReason ??= session.driver.explain(status);
    return true;
  }

  private land(flight: Flight, lostReason: string | undefined, now: number): void {
    const { submission, start, end } = flight;
    let failure = flight.failure ?? lostReason;
    let output: LaunchResult["output"];
    let startNanoseconds = now;
    let endNanoseconds = now;
    try {
      if (failure === undefined && start !== undefined && end !== undefined) {
        startNanoseconds = (this.epoch?.nanoseconds ?? 0) + this.between(this.epoch?.event ?? start, start);
        endNanoseconds = startNanoseconds + this.between(start, end);
      }
      if (failure === undefined) output = submission.conclude();
    } catch (error) {
      failure = messageOf(error);
    }
    const spare = submission.interest === "times" ? this.spareEvents.timed : this.spareEvents.untimed;
    if (start !== undefined) spare.push(start);
    if (end !== undefined) spare.push(end);
    submission.done({ failure, output, startNanoseconds, endNanoseconds });
  }

  /** For a caller that has gone back to its event loop. */
  private wait(): void {
    if (this.isWaiting || this.flights.length === 0) return;
    const event = this.flights[this.countToEvent() - 1].end;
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
    if (epoch && (this.flights.length > 0 || nowNanoseconds() - epoch.nanoseconds < MAX_EPOCH_NANOSECONDS)) return;
    if (epoch) this.spareEvents.timed.push(epoch.event);
    const session = this.open();
    const event = this.record(true, session.copyStream);
    session.finishCopies();
    this.epoch = { event, nanoseconds: nowNanoseconds() };
  }

  private between(earlier: bigint, later: bigint): number {
    const milliseconds = new Float32Array(1);
    this.open().enter().call("cuEventElapsedTime", milliseconds, earlier, later);
    return milliseconds[0] * 1e6;
  }
}
