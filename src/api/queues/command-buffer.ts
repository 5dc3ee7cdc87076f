// Command buffers (cl_khr_command_buffer, revision 0.9.8). Each recording call checks its arguments as the call that
// enqueues the same command does.

import type { Command } from "../../runtime/commands/command.ts";
import * as CL from "../../runtime/constants.ts";
import type { HostMemory } from "../../runtime/memory/host-memory.ts";
import { CommandBuffer } from "../../runtime/objects/command-buffer.ts";
import type { Queue } from "../../runtime/objects/queue.ts";
import { checkSameContext, counted, invalidValue, readProperties } from "../checks.ts";
import { ClError, type Counted, type Handle, type Properties } from "../convention.ts";
import { commandBuffers, publish, queues } from "../handles.ts";
import * as info from "../info.ts";
import { copyBuffer, copyBufferRect, fillBuffer } from "../memory/buffer-commands.ts";
import { copyBufferToImage, copyImage, copyImageToBuffer, fillImage } from "../memory/image-commands.ts";
import { withPointerCopy, withPointerFill } from "../memory/pointer-commands.ts";
import { submission, type WaitList } from "./enqueue.ts";
import { launchKernel } from "./launch.ts";

export function clCreateCommandBufferKHR(queueList: Counted<Handle>, properties: Properties): Handle {
  if (queueList?.length !== 1) throw invalidValue("a command buffer must have exactly one queue");
  const queue = queues.resolve(queueList[0]);
  const name = CL.COMMAND_BUFFER_FLAGS_KHR;
  if (readProperties(properties, [name], CL.INVALID_VALUE).get(name)) {
    throw invalidValue("CL_COMMAND_BUFFER_FLAGS_KHR must be 0");
  }
  return publish(new CommandBuffer(queue, properties?.slice() ?? []));
}

export function clRetainCommandBufferKHR(handle: Handle): void {
  commandBuffers.retain(handle);
}

export function clReleaseCommandBufferKHR(handle: Handle): void {
  commandBuffers.release(handle);
}

export function clFinalizeCommandBufferKHR(handle: Handle): void {
  resolveRecording(handle).isFinal = true;
}

function resolveRecording(handle: Handle): CommandBuffer {
  const buffer = commandBuffers.resolve(handle);
  if (buffer.isFinal) throw new ClError(CL.INVALID_OPERATION, "command_buffer has been finalized");
  return buffer;
}

export function clEnqueueCommandBufferKHR(
  queueList: Counted<Handle>,
  handle: Handle,
  waitList: WaitList,
  event: Handle,
): void {
  const buffer = commandBuffers.resolve(handle);
  if (!buffer.isFinal) throw new ClError(CL.INVALID_OPERATION, "command_buffer has not been finalized");
  const given = counted(queueList, "queues");
  if (given.length > 1) throw invalidValue(`num_queues is ${given.length}, but command_buffer has one queue`);
  const queue = given.length > 0 ? queues.resolve(given[0]) : buffer.queue;
  checkSameContext(queue, buffer.queue.context, "the queue");
  if (queue.device !== buffer.queue.device) {
    throw new ClError(CL.INVALID_DEVICE, "the queue is not on the device that command_buffer was recorded for");
  }
  const { waitFor } = submission(queue, CL.COMMAND_COMMAND_BUFFER_KHR, waitList, event);
  if (event === 0) buffer.post(queue, waitFor);
  else publish(buffer.enqueue(queue, waitFor), event);
}

export function clGetCommandBufferInfoKHR(handle: Handle, name: number): Uint8Array {
  const buffer = commandBuffers.resolve(handle);
  switch (name) {
    case CL.COMMAND_BUFFER_NUM_QUEUES_KHR:
      return info.uint(1);
    case CL.COMMAND_BUFFER_QUEUES_KHR:
      return info.handle(buffer.queue);
    case CL.COMMAND_BUFFER_CONTEXT_KHR:
      return info.handle(buffer.queue.context);
    case CL.COMMAND_BUFFER_REFERENCE_COUNT_KHR:
      return info.referenceCount(buffer);
    case CL.COMMAND_BUFFER_STATE_KHR:
      return info.uint(buffer.isFinal ? CL.COMMAND_BUFFER_STATE_EXECUTABLE_KHR : CL.COMMAND_BUFFER_STATE_RECORDING_KHR);
    case CL.COMMAND_BUFFER_PROPERTIES_ARRAY_KHR:
      return info.ulong(...buffer.properties);
    default:
      throw info.unknownQuery(name);
  }
}

/** What every recording call takes besides the command's own arguments. */
export interface Recording {
  readonly commandBuffer: Handle;
  readonly queue: Handle;
  readonly properties: Properties;
  readonly syncPoints: Counted<number>;
  readonly wantsMutableHandle: boolean;
}

function resolveTarget(recording: Recording): CommandBuffer {
  const buffer = resolveRecording(recording.commandBuffer);
  if (recording.queue !== 0) throw new ClError(CL.INVALID_COMMAND_QUEUE, "command_queue must be NULL");
  readProperties(recording.properties, [], CL.INVALID_VALUE);
  if (recording.wantsMutableHandle) throw invalidValue("mutable_handle must be NULL");
  const code = CL.INVALID_SYNC_POINT_WAIT_LIST_KHR;
  for (const point of counted(recording.syncPoints, "sync_point_wait_list", code)) {
    if (point < 1 || point > buffer.lastSyncPoint) throw new ClError(code, `command_buffer has no sync point ${point}`);
  }
  return buffer;
}

/** The entry point gives the command's sync point. */
function records<Args extends unknown[]>(make: (queue: Queue, ...args: Args) => Command) {
  return (recording: Recording, ...args: Args): number => {
    const buffer = resolveTarget(recording);
    return buffer.record([make(buffer.queue, ...args)]);
  };
}

export const clCommandCopyBufferKHR = records(copyBuffer);
export const clCommandCopyBufferRectKHR = records(copyBufferRect);
export const clCommandCopyBufferToImageKHR = records(copyBufferToImage);
export const clCommandCopyImageKHR = records(copyImage);
export const clCommandCopyImageToBufferKHR = records(copyImageToBuffer);
export const clCommandFillBufferKHR = records(fillBuffer);
export const clCommandFillImageKHR = records(fillImage);
export const clCommandNDRangeKernelKHR = records(launchKernel);

export function clCommandBarrierWithWaitListKHR(recording: Recording): number {
  return resolveTarget(recording).record([]);
}

export function clCommandSVMMemcpyKHR(
  recording: Recording,
  target: HostMemory | null,
  source: HostMemory | null,
  sizeBytes: number,
): number {
  const buffer = resolveTarget(recording);
  return withPointerCopy(buffer.queue.context, { target, source, sizeBytes }, (commands) => buffer.record(commands));
}

export function clCommandSVMMemFillKHR(
  recording: Recording,
  address: bigint,
  pattern: Uint8Array | null,
  patternSize: number,
  sizeBytes: number,
): number {
  const buffer = resolveTarget(recording);
  const fill = { address, parameter: "svm_ptr", pattern, patternSize, sizeBytes };
  return withPointerFill(buffer.queue.context, fill, (command) => buffer.record([command]));
}
