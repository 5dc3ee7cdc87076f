// How a tool sees what the runtime does. With no tool, nothing here costs anything.

import type { Command } from "./command.ts";
import type { Device } from "./device.ts";
import type { Event } from "./event.ts";
import type { Task } from "./task.ts";

export interface Observer {
  /** Before it can start. Its queue's order, and `waitFor`, say what it comes after. */
  enqueued?(task: Task, command: Command, waitFor: readonly Event[]): void;
  /** Just before its work is done or, for a launch, given to the device. */
  starting?(task: Task, command: Command): void;
  /** Its work is over, and no one has been told yet. */
  ended?(task: Task, command: Command): void;
}

/**
 * A tool wraps a device, so that it can rewrite the programs loaded on it, add arguments to their
 * launches and keep memory of its own beside each allocation; and it observes the runtime.
 */
export interface Tool {
  wrap?(device: Device): Device;
  readonly observers: readonly Observer[];
}
