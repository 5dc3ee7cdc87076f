// Events. A status only decreases: from CL_QUEUED (3) to CL_COMPLETE (0), or to an error below that.

import * as CL from "../constants.ts";
import type { Context } from "./context.ts";
import type { PlatformDevice } from "./platform.ts";
import { Resource } from "./resource.ts";

/** Something that waits for an event. */
export interface Dependent {
  dependencySubmitted(event: Event): void;
  dependencySettled(event: Event): void;
}

interface Listener {
  readonly status: number;
  readonly call: (status: number) => void;
}

export class Event extends Resource {
  readonly context: Context;
  /** A CL_COMMAND_* code. */
  readonly commandType: number;
  status: number = CL.SUBMITTED;
  /** Why its status is an error. */
  failure: string | undefined;
  /** For a launch that a device has been given: the root of that device. */
  submittedTo: PlatformDevice | undefined;
  /** For such a launch, if the device has a ring: the event cannot settle before all earlier jobs are complete. */
  endJob: number | undefined;
  private dependents: Dependent[] | undefined;
  private listeners: Listener[] | undefined;

  constructor(context: Context, commandType: number = CL.COMMAND_USER) {
    super();
    this.context = context.retain();
    this.commandType = commandType;
  }

  get isSettled(): boolean {
    return this.status <= CL.COMPLETE;
  }

  /** Calls back once, at once if need be, with `status` or with the error that came instead. */
  whenStatus(status: number, call: (status: number) => void): void {
    if (this.status <= status) {
      call(this.status < 0 ? this.status : status);
      return;
    }
    this.listeners ??= [];
    this.listeners.push({ status, call });
  }

  whenSettled(call: (status: number) => void): void {
    this.whenStatus(CL.COMPLETE, call);
  }

  /** The event must not be settled yet. */
  addDependent(dependent: Dependent): void {
    if (this.dependents) this.dependents.push(dependent);
    else this.dependents = [dependent];
  }

  settle(status: number): void {
    this.advanceTo(status);
    const dependents = this.dependents;
    this.dependents = undefined;
    if (dependents) for (const dependent of dependents) dependent.dependencySettled(this);
  }

  protected markSubmitted(root: PlatformDevice): void {
    this.submittedTo = root;
    if (this.dependents) for (const dependent of this.dependents) dependent.dependencySubmitted(this);
  }

  protected advanceTo(status: number): void {
    this.status = status;
    if (!this.listeners) return;
    const due = this.listeners.filter((listener) => status <= listener.status);
    this.listeners = this.listeners.filter((listener) => status > listener.status);
    due.sort((a, b) => b.status - a.status);
    for (const listener of due) listener.call(status < 0 ? status : listener.status);
  }

  protected destroy(): void {
    this.context.release();
  }
}
