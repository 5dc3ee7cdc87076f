// Most launches have no event, wait for nothing and follow only one another. Those go straight to the
// device, which keeps them in order, and cost no task. Any other command that comes behind them waits
// for one event that stands for them all.

import { describeFailure, type LaunchCommand } from "./command.ts";
import * as CL from "./constants.ts";
import type { LaunchResult } from "./device.ts";
import { Event } from "./event.ts";
import { announceProgress, countActiveCommand } from "./progress.ts";
import type { Queue } from "./queue.ts";

export class DirectLaunches {
  /** Those that the device has not reported yet. */
  count = 0;
  private readonly queue: Queue;
  private end: Event | undefined;

  constructor(queue: Queue) {
    this.queue = queue;
  }

  /** Whether a queue may ever launch directly. Tools must see each command, and a CPU beside a GPU needs copies. */
  static suits({ context, device, isOutOfOrder }: Queue): boolean {
    return !isOutOfOrder && context.platform.observers.length === 0 && context.hasGpu === (device.info.type === "gpu");
  }

  /** Nothing else may be pending in the queue. No argument may have a host copy. */
  launch(command: LaunchCommand): void {
    let state: "launching" | "pending" | "ended" = "launching";
    const done = (result: LaunchResult): void => {
      const wasPending = state === "pending";
      state = "ended";
      if (result.output !== undefined || result.failure !== undefined) this.report(command, result);
      if (wasPending) this.letGo(command);
    };
    command.kernel.code.launch(command.launch, done, "none");
    if (state !== "launching") return;
    state = "pending";
    this.hold(command);
  }

  /** Settles when all of them have ended. There must be some, and no more may be launched until it has settled. */
  eventForAll(): Event {
    this.end = new Event(this.queue.context, CL.COMMAND_NDRANGE_KERNEL);
    this.end.submittedTo = this.queue.device.root;
    return this.end;
  }

  private report({ kernel }: LaunchCommand, { output, failure }: LaunchResult): void {
    const { context } = this.queue;
    if (output?.length) context.platform.output.print(output);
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

  private letGo({ kernel, bound: { memory } }: LaunchCommand): void {
    kernel.executable.release();
    for (let index = 0; index < memory.length; index++) memory[index].release();
    if (--this.count === 0) {
      const { end } = this;
      this.end = undefined;
      countActiveCommand(-1);
      end?.settle(CL.COMPLETE);
      end?.release();
      this.queue.release();
    }
    announceProgress();
  }
}
