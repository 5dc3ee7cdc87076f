// Most launches have no event, wait for nothing and follow only one another. Those go straight to the
// device, which keeps them in order, and cost no task. Any other command that comes behind them waits
// for one event that covers them all.

import * as CL from "../constants.ts";
import type { LaunchResult } from "../device.ts";
import { Event } from "../objects/event.ts";
import { describeFailure, type LaunchCommand, printOutput } from "./command.ts";
import type { OwningQueue } from "./owning-queue.ts";
import { announceProgress, countActiveCommand } from "./progress.ts";

export class DirectLaunches {
  /** Those that the device has not reported yet. */
  count = 0;
  private readonly queue: OwningQueue;
  private endedCount = 0;
  /** In order. Each is called when so many have ended. */
  private readonly waiters: { readonly endedCount: number; readonly call: () => void }[] = [];

  constructor(queue: OwningQueue) {
    this.queue = queue;
  }

  /** Whether a queue may ever launch directly. Tools must see each command, and a CPU beside a GPU needs copies. */
  static suits({ context, device, isOutOfOrder }: OwningQueue): boolean {
    return !isOutOfOrder && context.platform.observers.length === 0 && context.hasGpu === (device.info.type === "gpu");
  }

  /** Nothing else may be pending in the queue. No argument may have a host copy. */
  launch(command: LaunchCommand): void {
    let state: "launching" | "pending" | "ended" = "launching";
    const done = (result: LaunchResult): void => {
      const wasPending = state === "pending";
      state = "ended";
      if (result.output !== undefined || result.failure !== undefined) this.report(command, result);
      if (wasPending) this.releaseHeld(command);
    };
    command.kernel.code.launch(command.launch, done, "none");
    if (state !== "launching") return;
    state = "pending";
    this.queue.noteSubmitted();
    this.hold(command);
  }

  /** Calls back when those that are pending now have ended. There must be some. */
  whenEnded(call: () => void): void {
    this.waiters.push({ endedCount: this.endedCount + this.count, call });
  }

  /** The same, as an event. */
  eventForAll(): Event {
    const event = new Event(this.queue.context, CL.COMMAND_NDRANGE_KERNEL);
    event.submittedTo = this.queue.device.root;
    this.whenEnded(() => {
      event.settle(CL.COMPLETE);
      event.release();
    });
    return event;
  }

  private report({ kernel }: LaunchCommand, { output, failure }: LaunchResult): void {
    const { context } = this.queue;
    if (output) printOutput(context.platform.output, kernel, output);
    if (failure === undefined) return;
    const message = describeFailure(kernel, failure);
    context.reportError(message);
    this.queue.noteUnwatchedFailure(message);
  }

  private hold({ kernel, bound: { memory } }: LaunchCommand): void {
    if (this.count++ === 0) {
      this.queue.retain();
      countActiveCommand(1);
    }
    kernel.executable.retain();
    for (let index = 0; index < memory.length; index++) memory[index].retain();
  }

  private releaseHeld({ kernel, bound: { memory } }: LaunchCommand): void {
    kernel.executable.release();
    for (let index = 0; index < memory.length; index++) memory[index].release();
    const wasLast = --this.count === 0;
    if (wasLast) countActiveCommand(-1);
    this.endedCount++;
    while (this.waiters.length > 0 && this.waiters[0].endedCount === this.endedCount) this.waiters.shift()?.call();
    if (wasLast) this.queue.release();
    announceProgress();
  }
}
