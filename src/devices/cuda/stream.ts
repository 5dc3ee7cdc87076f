// Follows the launches that a GPU has been given, by an event after each, and reports them in order.

import { nowNanoseconds } from "../../host/clock.ts";
import type { Interest, LaunchResult } from "../../runtime/device.ts";
import { NOT_READY } from "./driver.ts";
import type { Session } from "./session.ts";

const EVENT_DISABLE_TIMING = 2;
/** The driver gives times as `float` milliseconds, which blur as they grow. */
const MOST_EPOCH_NANOSECONDS = 1e9;

export interface Submission {
  /** An event costs a call, and a timed one makes the GPU pause between kernels. */
  readonly interest: Interest;
  /** Each may throw a `DeviceError`. `conclude` runs once the kernel has ended, and gives what it printed. */
  launch(): void;
  conclude(): Uint8Array | undefined;
  done(result: LaunchResult): void;
}

/** An event on the GPU, and the host's time when it happened. */
interface Epoch {
  readonly event: bigint;
  readonly nanoseconds: number;
}

interface Flight {
  readonly submission: Submission;
  start?: bigint;
  end?: bigint;
  failure?: string;
}

export class Stream {
  private readonly open: () => Session;
  private readonly flights: Flight[] = [];
  private readonly spareEvents = { timed: [] as bigint[], untimed: [] as bigint[] };
  private epoch: Epoch | undefined;
  private isClosed = false;
  private isWaiting = false;
  private isPolling = false;

  constructor(open: () => Session) {
    this.open = open;
  }

  submit(submission: Submission): void {
    const flight: Flight = { submission };
    flight.failure = failureOf(() => {
      if (submission.interest === "times") {
        this.renewEpoch();
        flight.start = this.record(true);
      }
      submission.launch();
      if (submission.interest !== "none") flight.end = this.record(submission.interest === "times");
    });
    this.flights.push(flight);
    this.wait();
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
        // A fault shows at the first event after it, and the launches before that cannot be told apart.
        for (const flight of ended) this.land({ ...flight, failure: flight.failure ?? this.open().lostReason });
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
    const index = flights.findIndex(({ end }) => end !== undefined);
    if (index >= 0 || flights.length === 0) return index + 1;
    const latest = flights[flights.length - 1];
    const failure = failureOf(() => {
      latest.end = this.record(false);
    });
    if (failure !== undefined) for (const flight of flights) flight.failure ??= failure;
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

  private land({ submission, start, end, failure }: Flight): void {
    let output: Uint8Array | undefined;
    let times = [nowNanoseconds(), nowNanoseconds()];
    const lateFailure = failureOf(() => {
      if (failure !== undefined) return;
      if (start !== undefined && end !== undefined) {
        const began = (this.epoch?.nanoseconds ?? 0) + this.between(this.epoch?.event ?? start, start);
        times = [began, began + this.between(start, end)];
      }
      output = submission.conclude();
    });
    const spare = submission.interest === "times" ? this.spareEvents.timed : this.spareEvents.untimed;
    for (const event of [start, end]) if (event !== undefined) spare.push(event);
    submission.done({ failure: failure ?? lateFailure, output, startNanoseconds: times[0], endNanoseconds: times[1] });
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
    if (epoch && (this.flights.length > 0 || nowNanoseconds() - epoch.nanoseconds < MOST_EPOCH_NANOSECONDS)) return;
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

/** A kernel that is past one of the compiler's limits fails its launch, as a fault of the driver does. */
function failureOf(action: () => void): string | undefined {
  try {
    action();
    return undefined;
  } catch (error) {
    return error instanceof Error ? error.message : String(error);
  }
}
