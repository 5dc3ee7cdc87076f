// The entry points of cl_khr_command_buffer.

import type { Recording } from "../../api/index.ts";
import { entry, type Served } from "./entry.ts";
import {
  copyOrigins,
  copyPitches,
  kernel,
  length,
  memory,
  offset,
  ordering,
  origin,
  pattern,
  propertyList,
  queue,
  region,
  source,
  svmPointer,
  target,
} from "./entry-points.ts";
import {
  fillColor,
  given,
  handle,
  handles,
  hostMemory,
  type Input,
  output,
  query,
  size,
  syncPoints,
  uint,
  unread,
  workOffset,
  workSizes,
} from "./parameters.ts";
import { created, info, type Result, status } from "./results.ts";

const commandBuffer = handle("cl_command_buffer_khr", "command_buffer");
const queues = handles("num_queues", "cl_command_queue", "queues");
const mutableHandle = given("mutable_handle");

/** C has some of these before a command's own parameters, and some after. The request has them all first. */
const recording: Input<Recording> = {
  declarations: [commandBuffer, queue, propertyList].flatMap(({ declarations }) => declarations),
  encode: [commandBuffer, queue, propertyList, syncPoints, mutableHandle].flatMap(({ encode }) => encode),
  decode: (call) => ({
    commandBuffer: commandBuffer.decode(call),
    queue: queue.decode(call),
    properties: propertyList.decode(call),
    syncPoints: syncPoints.decode(call),
    wantsMutableHandle: mutableHandle.decode(call),
  }),
};

const recorded: Result<number> = {
  ...status,
  parameters: [unread(...syncPoints.declarations), output("cl_uint *", "sync_point"), unread("void **mutable_handle")],
  deliver: (call, syncPoint) => call.store(call.outputs[0], Uint32Array.of(syncPoint)),
};

// biome-ignore format: a row for each entry point
export const COMMAND_BUFFER_ENTRY_POINTS: readonly Served[] = [
  entry("clCreateCommandBufferKHR", created("cl_command_buffer_khr"), [queues, propertyList]),
  entry("clFinalizeCommandBufferKHR", status, [commandBuffer]),
  entry("clRetainCommandBufferKHR", status, [commandBuffer], "RETAINS"),
  entry("clReleaseCommandBufferKHR", status, [commandBuffer], "RELEASES"),
  entry("clEnqueueCommandBufferKHR", status, [queues, commandBuffer, ...ordering]),
  entry("clGetCommandBufferInfoKHR", info, [commandBuffer, query]),
  entry("clCommandBarrierWithWaitListKHR", recorded, [recording]),
  entry("clCommandCopyBufferKHR", recorded, [recording, source, target, size("src_offset"), size("dst_offset"), length]),
  entry("clCommandCopyBufferRectKHR", recorded, [recording, source, target, ...copyOrigins, region, ...copyPitches]),
  entry("clCommandCopyBufferToImageKHR", recorded, [recording, source, target, offset, origin, region]),
  entry("clCommandCopyImageKHR", recorded, [recording, source, target, ...copyOrigins, region]),
  entry("clCommandCopyImageToBufferKHR", recorded, [recording, source, target, origin, region, offset]),
  entry("clCommandFillBufferKHR", recorded, [recording, memory, ...pattern, offset, length]),
  entry("clCommandFillImageKHR", recorded, [recording, memory, fillColor, origin, region]),
  entry("clCommandNDRangeKernelKHR", recorded,
    [recording, kernel, uint("work_dim"), workOffset, workSizes("global_work_size"), workSizes("local_work_size")]),
  entry("clCommandSVMMemcpyKHR", recorded,
    [recording, hostMemory("void *", "dst_ptr"), hostMemory("const void *", "src_ptr"), length]),
  entry("clCommandSVMMemFillKHR", recorded, [recording, svmPointer, ...pattern, length]),
];
