// Events: waiting, callbacks, user events and profiling.

import { countDeferredWork } from "../../runtime/commands/progress.ts";
import { Task } from "../../runtime/commands/task.ts";
import * as CL from "../../runtime/constants.ts";
import { Event } from "../../runtime/objects/event.ts";
import { checkSameContext, invalidValue, nonEmpty, required } from "../checks.ts";
import { type Blocking, type Callback, ClError, type Counted, type Handle } from "../convention.ts";
import { contexts, events, noteComplete, observers, publish } from "../handles.ts";
import * as info from "../info.ts";
import { block, failureOf } from "./enqueue.ts";

export function clCreateUserEvent(context: Handle): Handle {
  return publish(new Event(contexts.resolve(context)));
}

export function clSetUserEventStatus(handle: Handle, status: number): void {
  const event = events.resolve(handle);
  if (event.commandType !== CL.COMMAND_USER) throw new ClError(CL.INVALID_EVENT, "event is not a user event");
  if (status > CL.COMPLETE) throw invalidValue(`execution_status is ${status}; pass CL_COMPLETE or a negative code`);
  if (event.isSettled) throw new ClError(CL.INVALID_OPERATION, "this event's status was already set");
  for (const observer of observers()) observer.userEventSet?.(event);
  event.settle(status);
}

export function clWaitForEvents(eventList: Counted<Handle>): Blocking<void> {
  const awaited = nonEmpty(eventList, "event_list").map((handle) => events.resolve(handle, "an event in event_list"));
  for (const event of awaited) checkSameContext(event, awaited[0].context, "an event in event_list");
  return block<void>(
    (settle) => {
      let remaining = awaited.length;
      let error: ClError | undefined;
      for (const event of awaited) {
        event.whenSettled(() => {
          noteComplete(event);
          error ??= failureOf(event);
          if (--remaining === 0) settle(error);
        });
      }
    },
    awaited[awaited.length - 1].endJob,
  );
}

export function clSetEventCallback(
  handle: Handle,
  status: number,
  notify: Callback<[event: Handle, status: number]> | null,
): void {
  const event = events.resolve(handle);
  const callback = required(notify, "pfn_notify");
  if (status !== CL.SUBMITTED && status !== CL.RUNNING && status !== CL.COMPLETE) {
    throw invalidValue(`command_exec_callback_type is ${status}; pass CL_SUBMITTED, CL_RUNNING or CL_COMPLETE`);
  }
  countDeferredWork(1);
  event.retain().whenStatus(status, (reached) => {
    countDeferredWork(-1);
    if (reached <= CL.COMPLETE) noteComplete(event);
    callback(handle, reached, () => event.release());
  });
}

export function clRetainEvent(handle: Handle): void {
  events.retain(handle);
}

export function clReleaseEvent(handle: Handle): void {
  events.release(handle);
}

export function clGetEventInfo(handle: Handle, name: number): Uint8Array {
  const event = events.resolve(handle);
  switch (name) {
    case CL.EVENT_COMMAND_QUEUE:
      return info.handle(event instanceof Task ? event.queue : undefined);
    case CL.EVENT_CONTEXT:
      return info.handle(event.context);
    case CL.EVENT_COMMAND_TYPE:
      return info.uint(event.commandType);
    case CL.EVENT_COMMAND_EXECUTION_STATUS:
      if (event.isSettled) noteComplete(event);
      return info.uint(event.status);
    case CL.EVENT_REFERENCE_COUNT:
      return info.referenceCount(event);
    default:
      throw info.unknownQuery(name);
  }
}

export function clGetEventProfilingInfo(handle: Handle, name: number): Uint8Array {
  const event = events.resolve(handle);
  if (!(event instanceof Task)) throw new ClError(CL.PROFILING_INFO_NOT_AVAILABLE, "a user event has no times");
  const { profile } = event;
  if (!profile) throw new ClError(CL.PROFILING_INFO_NOT_AVAILABLE, "its queue lacks CL_QUEUE_PROFILING_ENABLE");
  if (event.status !== CL.COMPLETE) throw new ClError(CL.PROFILING_INFO_NOT_AVAILABLE, "its command is not complete");
  noteComplete(event);
  switch (name) {
    case CL.PROFILING_COMMAND_QUEUED:
      return info.ulong(Math.round(profile.queued));
    case CL.PROFILING_COMMAND_SUBMIT:
      return info.ulong(Math.round(profile.submitted));
    case CL.PROFILING_COMMAND_START:
      return info.ulong(Math.round(profile.started));
    case CL.PROFILING_COMMAND_END:
    case CL.PROFILING_COMMAND_COMPLETE:
      return info.ulong(Math.round(profile.ended));
    default:
      throw info.unknownQuery(name);
  }
}
