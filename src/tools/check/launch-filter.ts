// Numbers the launches of a process, and selects those that `--kernel` and `--launch` name. The checker,
// the debugger and the profiler share it, so that a number in a report means the same launch to all.

import { displayName } from "../../ir/core/kernel.ts";
import type { Command, LaunchCommand } from "../../runtime/commands/command.ts";
import type { Task } from "../../runtime/commands/task.ts";
import type { Observer } from "../../runtime/observer.ts";

export interface LaunchSelection {
  readonly kernels?: RegExp;
  /** Both ends are included. */
  readonly launches?: { readonly first: number; readonly last: number };
}

export class LaunchFilter implements Observer {
  /** Whether the launch that the runtime is giving to the device is selected. */
  isCurrentSelected = true;
  private readonly selection: LaunchSelection;
  private readonly numbers = new WeakMap<Command, number>();
  private count = 0;

  constructor(selection: LaunchSelection) {
    this.selection = selection;
  }

  enqueued(_task: Task, command: Command): void {
    if (command.kind === "launch") this.numbers.set(command, ++this.count);
  }

  starting(_task: Task, command: Command): void {
    if (command.kind === "launch") this.isCurrentSelected = this.selects(command);
  }

  /** From 1, in the order of enqueueing. Undefined for other commands. */
  numberOf(command: Command): number | undefined {
    return this.numbers.get(command);
  }

  selects(command: LaunchCommand): boolean {
    const { kernels, launches } = this.selection;
    const number = this.numberOf(command) ?? 0;
    if (launches && (number < launches.first || number > launches.last)) return false;
    const { signature } = command.kernel;
    return !kernels || kernels.test(signature.name) || kernels.test(displayName(signature));
  }
}
