// A command queue, as its commands see it.

import type { Context } from "../objects/context.ts";
import type { Event } from "../objects/event.ts";
import type { PlatformDevice } from "../objects/platform.ts";
import type { Resource } from "../objects/resource.ts";

export interface OwningQueue extends Resource {
  readonly context: Context;
  readonly device: PlatformDevice;
  readonly isOutOfOrder: boolean;
  readonly isProfiled: boolean;
  /** Commands that are not complete. */
  readonly pendingCount: number;
  /** Its device has just been given one of its launches. Gives that launch's `Event.endJob`. */
  noteSubmitted(): number | undefined;
  /** A command has failed that had no event to show it. */
  noteUnwatchedFailure(failure: string): void;
  taskCompleted(task: Event): void;
}
