// What every clEnqueue* call ends with: its wait list, its event, and waiting if it blocks.

import type { Command } from "../../runtime/commands/command.ts";
import { resolveTransfer } from "../../runtime/commands/resolve-transfer.ts";
import { NO_EVENTS } from "../../runtime/commands/task.ts";
import * as CL from "../../runtime/constants.ts";
import type { Event } from "../../runtime/objects/event.ts";
import type { Queue } from "../../runtime/objects/queue.ts";
import { checkSameContext, counted } from "../checks.ts";
import { type Blocking, ClError, type Counted, type Handle, Pending } from "../convention.ts";
import { events, noteComplete, observers, publish, queues } from "../handles.ts";

export type WaitList = Counted<Handle>;

/** The parts of an enqueue that do not depend on the command. */
export interface Submission {
  readonly queue: Queue;
  /** A CL_COMMAND_* code. */
  readonly type: number;
  readonly waitFor: readonly Event[];
  readonly event: Handle;
}

/** Checks the wait list. It is a step of its own so that a call can take it before any that has an effect. */
export function submission(queue: Queue, type: number, waitList: WaitList, event: Handle): Submission {
  const handles = counted(waitList, "event_wait_list", CL.INVALID_EVENT_WAIT_LIST);
  if (handles.length === 0) return { queue, type, waitFor: NO_EVENTS, event };
  const waitFor = handles.map((handle) => {
    const awaited = events.resolve(handle, "an event in event_wait_list", CL.INVALID_EVENT_WAIT_LIST);
    checkSameContext(awaited, queue.context, "an event in event_wait_list");
    return awaited;
  });
  return { queue, type, waitFor, event };
}

export function enqueue({ queue, type, waitFor, event }: Submission, command: Command): void {
  if (event === 0) queue.post(command, waitFor, type);
  else publish(queue.enqueue(command, waitFor, type), event);
}

/** Makes an entry point from a function that checks a command's own arguments, which a command buffer can use too. */
export function enqueues<Args extends unknown[]>(type: number, make: (queue: Queue, ...args: Args) => Command) {
  return (queueHandle: Handle, ...args: [...Args, waitList: WaitList, event: Handle]): void => {
    const queue = queues.resolve(queueHandle);
    const command = make(queue, ...(args.slice(0, -2) as Args));
    enqueue(submission(queue, type, args.at(-2) as WaitList, args.at(-1) as Handle), command);
  };
}

/** Gives `result` when the command is complete if `blocking`, and otherwise at once. */
export function enqueueAndWait<T>(submitted: Submission, given: Command, blocking: boolean, result: T): Blocking<T> {
  const command = resolveTransfer(given, submitted.queue.context.sharedMemory);
  if (!blocking) {
    enqueue(submitted, command);
    for (const observer of observers()) observer.leftPending?.(command);
    return result;
  }
  const { queue, type, waitFor, event } = submitted;
  const task = queue.enqueue(command, waitFor, type);
  return block(
    (settle) => {
      task.whenSettled(() => {
        noteComplete(task);
        const error = failureOf(task) ?? unwatchedFailureOf(queue);
        if (event === 0 || error) task.release();
        else publish(task, event);
        settle(error ?? result);
      });
    },
    queue.isOutOfOrder ? undefined : queue.endJob,
  );
}

/** Gives the outcome directly if `start` settles before it returns, and otherwise a `Pending`. */
export function block<T>(start: (settle: (outcome: T | ClError) => void) => void, endJob?: number): Blocking<T> {
  const call: { early?: { readonly outcome: T | ClError }; pending?: Pending<T> } = {};
  start((outcome) => {
    if (call.pending) call.pending.settle(outcome);
    else call.early = { outcome };
  });
  if (!call.early) {
    call.pending = new Pending();
    call.pending.endJob = endJob;
    return call.pending;
  }
  if (call.early.outcome instanceof ClError) throw call.early.outcome;
  return call.early.outcome;
}

export function failureOf(event: Event): ClError | undefined {
  if (event.status >= 0) return undefined;
  const reason = event.failure ?? `an event has status ${event.status}`;
  return new ClError(CL.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, reason);
}

/** A kernel that had no event fails the next call that waits on its queue, or the host would never know. */
export function unwatchedFailureOf(queue: Queue): ClError | undefined {
  const failure = queue.takeUnwatchedFailure();
  return failure === undefined ? undefined : new ClError(CL.OUT_OF_RESOURCES, failure);
}

/** For a call that has an event to give, and nothing to do. */
export const NO_WORK: Command = { kind: "migrate", objects: [] };
