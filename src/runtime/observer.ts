// How a tool sees what the runtime does. With no tool, nothing here costs anything.

import type { Task } from "./commands/task.ts";
import type { Device } from "./device.ts";
import type { Hooks } from "./hooks.ts";
import type { Event } from "./objects/event.ts";
import type { Queue } from "./objects/queue.ts";

export type Observer = Hooks<Task, Event, Queue>;

/**
 * A tool wraps a device, so that it can rewrite the programs loaded on it, add arguments to their
 * launches and keep memory of its own beside each allocation; and it observes the runtime.
 */
export interface Tool {
  wrap?(device: Device): Device;
  readonly observers: readonly Observer[];
}
