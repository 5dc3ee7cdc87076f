// Command queues, and the commands that only order others.

import * as CL from "../../runtime/constants.ts";
import { Queue } from "../../runtime/objects/queue.ts";
import { checkBits, checkSameContext, invalidValue, nonEmpty, readProperties, resolveDeviceAmong } from "../checks.ts";
import { type Blocking, ClError, type Counted, type Handle, type Properties } from "../convention.ts";
import { contexts, events, noteComplete, publish, queues } from "../handles.ts";
import * as info from "../info.ts";
import { block, enqueue, submission, unwatchedFailureOf, type WaitList } from "./enqueue.ts";

const HOST_BITS = CL.QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL.QUEUE_PROFILING_ENABLE;
const DEVICE_BITS = CL.QUEUE_ON_DEVICE | CL.QUEUE_ON_DEVICE_DEFAULT;

export function clCreateCommandQueue(contextHandle: Handle, deviceHandle: Handle, bits: number): Handle {
  const context = contexts.resolve(contextHandle);
  const device = resolveDeviceAmong(deviceHandle, context.devices, "context");
  checkBits(bits, HOST_BITS, "properties");
  return publish(new Queue(context, device, modes(bits)));
}

export function clCreateCommandQueueWithProperties(
  contextHandle: Handle,
  deviceHandle: Handle,
  properties: Properties,
): Handle {
  const context = contexts.resolve(contextHandle);
  const device = resolveDeviceAmong(deviceHandle, context.devices, "context");
  const values = readProperties(properties, [CL.QUEUE_PROPERTIES, CL.QUEUE_SIZE], CL.INVALID_VALUE);
  const bits = values.get(CL.QUEUE_PROPERTIES) ?? 0;
  checkBits(bits, HOST_BITS | DEVICE_BITS, "CL_QUEUE_PROPERTIES");
  if (bits & CL.QUEUE_ON_DEVICE) {
    if (!modes(bits).outOfOrder) throw invalidValue("CL_QUEUE_ON_DEVICE is for out-of-order queues only");
    throw new ClError(CL.INVALID_QUEUE_PROPERTIES, "the device does not support on-device queues");
  }
  if (bits & CL.QUEUE_ON_DEVICE_DEFAULT || values.has(CL.QUEUE_SIZE)) {
    throw invalidValue("CL_QUEUE_ON_DEVICE_DEFAULT and CL_QUEUE_SIZE need CL_QUEUE_ON_DEVICE");
  }
  return publish(new Queue(context, device, { ...modes(bits), properties: properties?.slice() }));
}

function modes(bits: number): { outOfOrder: boolean; profiling: boolean } {
  return {
    outOfOrder: (bits & CL.QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) !== 0,
    profiling: (bits & CL.QUEUE_PROFILING_ENABLE) !== 0,
  };
}

export function clRetainCommandQueue(handle: Handle): void {
  queues.retain(handle);
}

export function clReleaseCommandQueue(handle: Handle): void {
  queues.release(handle);
}

export function clGetCommandQueueInfo(handle: Handle, name: number): Uint8Array {
  const queue = queues.resolve(handle);
  switch (name) {
    case CL.QUEUE_CONTEXT:
      return info.handle(queue.context);
    case CL.QUEUE_DEVICE:
      return info.handle(queue.device);
    case CL.QUEUE_REFERENCE_COUNT:
      return info.referenceCount(queue);
    case CL.QUEUE_PROPERTIES:
      return info.ulong(
        (queue.isOutOfOrder ? CL.QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0) |
          (queue.isProfiled ? CL.QUEUE_PROFILING_ENABLE : 0),
      );
    case CL.QUEUE_PROPERTIES_ARRAY:
      return info.ulong(...queue.properties);
    case CL.QUEUE_DEVICE_DEFAULT:
      return info.handle(undefined);
    case CL.QUEUE_SIZE:
      throw new ClError(CL.INVALID_COMMAND_QUEUE, "only an on-device queue has a CL_QUEUE_SIZE");
    default:
      throw info.unknownQuery(name);
  }
}

/** Commands start as soon as they can, so there is never anything to flush. */
export function clFlush(handle: Handle): void {
  queues.resolve(handle);
}

export function clFinish(handle: Handle): Blocking<void> {
  const queue = queues.resolve(handle);
  if (queue.pendingCount > 0)
    return block<void>((settle) => queue.finish(() => settle(noteFinished(queue))), queue.endJob);
  const failure = noteFinished(queue);
  if (failure) throw failure;
}

function noteFinished(queue: Queue): ClError | undefined {
  noteComplete(queue);
  return unwatchedFailureOf(queue);
}

export function clEnqueueMarkerWithWaitList(queue: Handle, waitList: WaitList, event: Handle): void {
  enqueue(submission(queues.resolve(queue), CL.COMMAND_MARKER, waitList, event), { kind: "marker" });
}

export function clEnqueueBarrierWithWaitList(queue: Handle, waitList: WaitList, event: Handle): void {
  enqueue(submission(queues.resolve(queue), CL.COMMAND_BARRIER, waitList, event), { kind: "barrier" });
}

export function clEnqueueMarker(queue: Handle, event: Handle): void {
  queues.resolve(queue);
  if (event === 0) throw invalidValue("event is NULL");
  clEnqueueMarkerWithWaitList(queue, [], event);
}

export function clEnqueueBarrier(queue: Handle): void {
  clEnqueueBarrierWithWaitList(queue, [], 0);
}

export function clEnqueueWaitForEvents(queueHandle: Handle, eventList: Counted<Handle>): void {
  const queue = queues.resolve(queueHandle);
  const waitFor = nonEmpty(eventList, "event_list").map((handle) => events.resolve(handle, "an event in event_list"));
  for (const event of waitFor) checkSameContext(event, queue.context, "an event in event_list");
  queue.post({ kind: "barrier" }, waitFor);
}
