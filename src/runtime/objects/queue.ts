// Command queues. `Queue.submit` turns the queue's order into dependencies between tasks, though plain
// launches can do without. Nothing is held back for a flush, and nothing here ever blocks.

import { COMMAND_TYPES, type Command } from "../commands/command.ts";
import { DirectLaunches } from "../commands/direct-launches.ts";
import { withOverlapsJoined } from "../commands/join-overlaps.ts";
import type { OwningQueue } from "../commands/owning-queue.ts";
import { countDeferredWork } from "../commands/progress.ts";
import { NO_EVENTS, Task } from "../commands/task.ts";
import type { Context } from "./context.ts";
import type { Event } from "./event.ts";
import type { PlatformDevice } from "./platform.ts";
import { Resource } from "./resource.ts";

export interface QueueOptions {
  readonly outOfOrder?: boolean;
  readonly profiling?: boolean;
  /** As the host program gave them, for queries. */
  readonly properties?: readonly bigint[];
}

const liveQueues = new WeakMap<Context, Set<Queue>>();

export function queuesOf(context: Context): Queue[] {
  return [...(liveQueues.get(context) ?? [])];
}

export class Queue extends Resource implements OwningQueue {
  readonly context: Context;
  readonly device: PlatformDevice;
  readonly isOutOfOrder: boolean;
  readonly isProfiled: boolean;
  readonly properties: readonly bigint[];
  /** As `Event.endJob`, for its latest launch. */
  endJob: number | undefined;
  private taskCount = 0;
  private readonly direct = new DirectLaunches(this);
  readonly mayLaunchDirectly: boolean;
  /** What the next command has to wait for: in order, the last command; out of order, the last barrier. */
  private predecessor: Task | undefined;
  /** Out of order: the pending commands that no marker or barrier waits for yet. */
  private readonly unordered = new Set<Event>();
  private unwatchedFailure: string | undefined;

  constructor(context: Context, device = context.devices[0], options: QueueOptions = {}) {
    super();
    this.context = context.retain();
    this.device = device.retain();
    this.isOutOfOrder = options.outOfOrder ?? false;
    this.isProfiled = options.profiling ?? false;
    this.properties = options.properties ?? [];
    this.mayLaunchDirectly = DirectLaunches.suits(this);
    liveQueues.set(context, (liveQueues.get(context) ?? new Set<Queue>()).add(this));
  }

  get pendingCount(): number {
    return this.taskCount + this.direct.count;
  }

  /** Enqueues a command and gives its event, which the caller must release. `waitFor` is kept. */
  enqueue(command: Command, waitFor = NO_EVENTS, commandType = COMMAND_TYPES[command.kind]): Task {
    return this.submit(command, waitFor, commandType, true);
  }

  /** Enqueues a command whose event nobody wants. */
  post(command: Command, waitFor = NO_EVENTS, commandType = COMMAND_TYPES[command.kind]): void {
    const isPlain = command.kind === "launch" && waitFor.length === 0 && !command.bound.hasHostCopy;
    if (isPlain && this.mayLaunchDirectly && this.taskCount === 0) this.direct.launch(command);
    else this.submit(command, waitFor, commandType, false);
  }

  /** Calls back, at once if need be, when all that has been enqueued so far has ended. */
  finish(done: () => void): void {
    if (this.taskCount === 0) {
      if (this.direct.count === 0) done();
      else this.direct.whenEnded(done);
      return;
    }
    const marker = this.enqueue({ kind: "marker" });
    marker.whenSettled(done);
    marker.release();
  }

  /** The first failure, since this was last called, of a launch that had no event to show it. */
  takeUnwatchedFailure(): string | undefined {
    const failure = this.unwatchedFailure;
    this.unwatchedFailure = undefined;
    if (failure !== undefined) countDeferredWork(-1);
    return failure;
  }

  noteUnwatchedFailure(failure: string): void {
    if (this.unwatchedFailure === undefined) countDeferredWork(1);
    this.unwatchedFailure ??= failure;
  }

  noteSubmitted(): number | undefined {
    this.endJob = this.device.driver.ring?.endJob;
    return this.endJob;
  }

  taskCompleted(task: Event): void {
    this.taskCount--;
    if (this.predecessor === task) this.predecessor = undefined;
    if (this.isOutOfOrder) this.unordered.delete(task);
  }

  private submit(command: Command, waitFor: readonly Event[], commandType: number, isWatched: boolean): Task {
    const createTask = (each: Command): Task => new Task(this, each, { commandType, waitFor, isWatched });
    const hasCopies = command.kind === "launch" && command.bound.hasHostCopy && !this.context.hasGpu;
    const task = hasCopies ? withOverlapsJoined(command, createTask) : createTask(command);
    if (isWatched) task.retain();
    if (this.taskCount++ === 0 && this.direct.count > 0) task.dependOn(this.direct.eventForAll());
    if (this.predecessor) task.dependOn(this.predecessor);
    if (!this.isOutOfOrder || command.kind === "barrier") this.predecessor = task;
    if (this.isOutOfOrder) {
      if ((command.kind === "marker" || command.kind === "barrier") && waitFor.length === 0) {
        for (const earlier of this.unordered) task.dependOn(earlier);
        this.unordered.clear();
      }
      this.unordered.add(task);
    }
    for (const observer of this.context.platform.observers) observer.enqueued?.(task, command, waitFor);
    task.begin();
    return task;
  }

  protected destroy(): void {
    this.takeUnwatchedFailure();
    liveQueues.get(this.context)?.delete(this);
    this.device.release();
    this.context.release();
  }
}
