// How a tool sees what the runtime does. With no tool, nothing here costs anything.

import type { Command } from "./commands/command.ts";
import type { Task } from "./commands/task.ts";
import type { Device } from "./device.ts";
import type { BufferObject } from "./memory/memory.ts";
import type { Event } from "./objects/event.ts";
import type { Queue } from "./objects/queue.ts";
import type { Resource } from "./objects/resource.ts";

export interface FailedCall {
  readonly name: string;
  readonly code: number;
  readonly reason: string;
  /** It asked about something that Cleat does not know. */
  readonly isUnknownQuery: boolean;
}

export interface Observer {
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
  svmAllocated?(buffer: BufferObject): void;
  /** Before the allocation is released, so that a tool can retain it. */
  svmFreed?(buffer: BufferObject): void;
  /** The host is about to be told that an event, or all that a queue has been given, is complete. */
  seenComplete?(what: Event | Queue): void;
  /** A transfer has been enqueued, and its call is about to return without waiting. */
  leftPending?(command: Command): void;
  userEventSet?(event: Event): void;
}

/**
 * A tool wraps a device, so that it can rewrite the programs loaded on it, add arguments to their
 * launches and keep memory of its own beside each allocation; and it observes the runtime.
 */
export interface Tool {
  wrap?(device: Device): Device;
  readonly observers: readonly Observer[];
}
