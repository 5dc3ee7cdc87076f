// The points at which the runtime calls its observers. observer.ts gives them their exact types.

import type { Command } from "./commands/command.ts";
import type { SvmObserver } from "./memory/shared-memory.ts";
import type { Resource } from "./objects/resource.ts";

export interface FailedCall {
  readonly name: string;
  readonly code: number;
  readonly reason: string;
  /** It asked about something that Cleat does not know. */
  readonly isUnknownQuery: boolean;
  /** It asked for more memory than this device has, but not more than another may. */
  readonly isOverLimit?: boolean;
}

/** Tasks, events and queues all hold the platform, which holds these, so their types are parameters here. */
export interface Hooks<Task = Resource, Event = Resource, Queue = Resource> extends SvmObserver {
  /** Before it can start. Its queue's order, and `waitFor`, say what it comes after. */
  enqueued?(task: Task, command: Command, waitFor: readonly Event[]): void;
  /** Just before its work is done or, for a launch, given to the device. */
  starting?(task: Task, command: Command): void;
  /** Its work is over, and no one has been told yet. */
  ended?(task: Task, command: Command): void;

  // The rest is what a host program does and learns through the entry points.
  callFailed?(call: FailedCall): void;
  /** The host has been given a new object, and has released its last reference to one. */
  created?(resource: Resource): void;
  released?(resource: Resource): void;
  /** The host is about to be told that an event, or all that a queue has been given, is complete. */
  seenComplete?(what: Event | Queue): void;
  /** A transfer has been enqueued, and its call is about to return without waiting. */
  leftPending?(command: Command): void;
  userEventSet?(event: Event): void;
}
