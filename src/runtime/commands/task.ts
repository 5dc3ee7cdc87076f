// The scheduler. A task is an enqueued command and its event; it starts when nothing blocks it.
//
// A device runs its launches in the order it was given them, so a launch that has been submitted no
// longer blocks a later launch on the same device. That keeps the device busy without a round trip
// between launches. The later one still completes only after the earlier.
//
// Tasks that may be able to advance go on one work list, so a long chain of events needs no recursion.

import { nowNanoseconds } from "../../os/clock.ts";
import * as CL from "../constants.ts";
import { failureOf, type LaunchResult } from "../device.ts";
import { type Dependent, Event } from "../objects/event.ts";
import type { PlatformDevice } from "../objects/platform.ts";
import { type Command, describeFailure, type LaunchCommand, memoryOf, printOutput } from "./command.ts";
import { execute, fetchForCpu } from "./execute.ts";
import type { OwningQueue } from "./owning-queue.ts";
import { announceProgress, countActiveCommand, countDeferredWork } from "./progress.ts";

/** On the clock of `nowNanoseconds`. */
export interface Profile {
  queued: number;
  submitted: number;
  started: number;
  ended: number;
}

export interface TaskOptions {
  readonly commandType: number;
  /** The task fails if any of these does. */
  readonly waitFor: readonly Event[];
  /** Whether anyone has its event, and so can tell when it is complete. */
  readonly isWatched: boolean;
}

export const NO_EVENTS: readonly Event[] = [];

const workList: Task[] = [];
let workListHead = 0;
let isDraining = false;

function schedule(task: Task): void {
  workList.push(task);
  if (isDraining) return;
  isDraining = true;
  try {
    while (workListHead < workList.length) workList[workListHead++].step();
    workList.length = 0;
    workListHead = 0;
  } finally {
    isDraining = false;
  }
  announceProgress();
}

export class Task extends Event implements Dependent {
  readonly queue: OwningQueue;
  /** In a queue with profiling. */
  readonly profile: Profile | undefined;
  private readonly isWatched: boolean;
  /** For a launch that may follow others on its device, the root of that. */
  private readonly launchesOn: PlatformDevice | undefined;
  /** These two are dropped on completion, so that an event that is kept does not keep its past alive. */
  private command: Command | undefined;
  private waitFor: readonly Event[];
  private phase: "waiting" | "working" | "worked" | "concluding" = "waiting";
  private isActive = false;
  /** The status that it will end with. */
  outcome: number = CL.COMPLETE;
  /** Dependencies that keep it from starting. */
  private blockers = 0;
  /** Dependencies that keep it from completing, which include the blockers. */
  private unsettled = 0;

  /** The first reference is the scheduler's own. */
  constructor(queue: OwningQueue, command: Command, options: TaskOptions) {
    super(queue.context, options.commandType);
    this.status = CL.QUEUED;
    this.queue = queue.retain();
    this.profile = queue.isProfiled ? { queued: nowNanoseconds(), submitted: 0, started: 0, ended: 0 } : undefined;
    this.isWatched = options.isWatched;
    // Copying the host's memory in has to wait until the launches before have ended.
    const mayFollow = command.kind === "launch" && (!command.bound.hasHostCopy || queue.context.hasGpu);
    this.launchesOn = mayFollow ? queue.device.root : undefined;
    this.command = command;
    countDeferredWork(1);
    this.waitFor = options.waitFor;
    if (command.kind === "launch") command.kernel.executable.retain();
    for (const memory of memoryOf(command)) memory.retain();
    for (const event of options.waitFor) this.dependOn(event);
  }

  /** Only before `begin`. */
  dependOn(event: Event): void {
    if (event.isSettled) return;
    this.unsettled++;
    if (!this.followsOnDevice(event)) this.blockers++;
    event.addDependent(this);
  }

  begin(): void {
    if (this.blockers === 0) schedule(this);
  }

  dependencySubmitted(event: Event): void {
    if (this.followsOnDevice(event) && --this.blockers === 0) schedule(this);
  }

  dependencySettled(event: Event): void {
    this.unsettled--;
    if (!this.followsOnDevice(event)) this.blockers--;
    if (this.blockers === 0) schedule(this);
  }

  /** Advances through as many phases as it can. Only the work list calls this. */
  step(): void {
    const { command } = this;
    if (!command) return;
    if (this.phase === "waiting") this.start(command);
    if (this.unsettled > 0) return;
    if (this.phase === "working" && this.status > CL.RUNNING) this.advanceTo(CL.RUNNING);
    else if (this.phase === "worked") this.conclude(command);
    else if (this.phase === "concluding") this.complete(command);
  }

  private followsOnDevice(event: Event): boolean {
    return this.launchesOn !== undefined && event.submittedTo === this.launchesOn;
  }

  private start(command: Command): void {
    this.checkWaitList();
    if (this.outcome !== CL.COMPLETE) {
      this.phase = "worked";
      return;
    }
    this.phase = "working";
    this.isActive = command.kind !== "call";
    if (this.isActive) countActiveCommand(1);
    const { profile } = this;
    if (profile) {
      profile.submitted = nowNanoseconds();
      profile.started = profile.submitted;
    }
    this.advanceTo(CL.SUBMITTED);
    const { hostCopies } = this.context;
    const work = (): void => this.attempt(() => this.work(command));
    if (hostCopies.isEmpty) work();
    else this.attempt(() => hostCopies.prepare(command, work));
  }

  private work(command: Command): void {
    for (const observer of this.context.platform.observers) observer.starting?.(this, command);
    if (command.kind === "launch") this.launch(command);
    else execute(command, (failure) => this.worked(failure));
  }

  private attempt(step: () => void): void {
    try {
      step();
    } catch (error) {
      // Even a bug of ours must end the command, or a wait for it would never return.
      if (this.phase !== "working") throw error;
      this.worked(failureOf(error));
    }
  }

  private worked(failure: string | undefined): void {
    if (this.profile) this.profile.ended = nowNanoseconds();
    if (failure !== undefined) this.fail(failure);
    this.enter("worked");
  }

  private fail(failure: string): void {
    this.outcome = CL.OUT_OF_RESOURCES;
    this.failure = failure;
    this.context.reportError(failure);
    if (!this.isWatched) this.queue.noteUnwatchedFailure(failure);
  }

  private launch(command: LaunchCommand): void {
    if (this.context.hasGpu && this.queue.device.info.type === "cpu")
      fetchForCpu(command.bound.memory, command.bound.written);
    command.kernel.code.launch(
      command.launch,
      (result) => this.launchEnded(command, result),
      !this.isWatched ? "none" : this.profile ? "times" : "end",
    );
    this.endJob = this.queue.noteSubmitted();
    countDeferredWork(-1);
    this.markSubmitted(this.queue.device.root);
  }

  private launchEnded(command: LaunchCommand, result: LaunchResult): void {
    const { context, profile } = this;
    if (profile) {
      if (result.submitNanoseconds !== undefined) profile.queued = profile.submitted = result.submitNanoseconds;
      profile.started = Math.max(result.startNanoseconds, profile.submitted);
      profile.ended = Math.max(result.endNanoseconds, profile.started);
    }
    if (result.output) printOutput(context.platform.output, command.kernel, result.output);
    if (result.failure !== undefined) this.fail(describeFailure(command.kernel, result.failure));
    this.enter("worked");
  }

  /** Brings the host's copies of memory up to date, if the host may look at them next. */
  private conclude(command: Command): void {
    const { hostCopies } = this.context;
    if (!hostCopies.isEmpty) hostCopies.ended(command);
    if (!hostCopies.isEmpty && (this.isWatched || command.kind === "map" || this.queue.pendingCount === 1)) {
      this.phase = "working";
      hostCopies.handOver(() => this.enter("concluding"));
    } else {
      this.complete(command);
    }
  }

  private complete(command: Command): void {
    this.checkWaitList();
    for (const observer of this.context.platform.observers) observer.ended?.(this, command);
    this.command = undefined;
    this.waitFor = NO_EVENTS;
    if (command.kind === "launch") command.kernel.executable.release();
    for (const memory of memoryOf(command)) memory.release();
    this.queue.taskCompleted(this);
    if (this.isActive) countActiveCommand(-1);
    if (!this.submittedTo) countDeferredWork(-1);
    this.settle(this.outcome);
    this.release();
  }

  private enter(phase: "worked" | "concluding"): void {
    this.phase = phase;
    schedule(this);
  }

  private checkWaitList(): void {
    if (this.outcome !== CL.COMPLETE) return;
    for (const event of this.waitFor) {
      if (event.status >= 0) continue;
      this.outcome = CL.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
      this.failure = event.failure ?? `an event that it waited for has status ${event.status}`;
    }
  }

  protected override destroy(): void {
    this.queue.release();
    super.destroy();
  }
}
