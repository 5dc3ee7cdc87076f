// Reading, writing, copying, filling and mapping buffers.

import type { Triple } from "../../ir/core/kernel.ts";
import type { Command } from "../../runtime/commands/command.ts";
import * as CL from "../../runtime/constants.ts";
import type { HostMemory } from "../../runtime/memory/host-memory.ts";
import type { BufferObject } from "../../runtime/memory/memory.ts";
import { type Box, rangeOf } from "../../runtime/memory/memory.ts";
import type { Pitched } from "../../runtime/memory/segment.ts";
import { spanBytes } from "../../runtime/memory/segment.ts";
import type { Queue } from "../../runtime/objects/queue.ts";
import { checkSameContext, invalidValue, required, requiredTriple } from "../checks.ts";
import type { Blocking, Handle, Sizes } from "../convention.ts";
import { buffers, queues } from "../handles.ts";
import { enqueueAndWait, enqueues, submission, type WaitList } from "../queues/enqueue.ts";
import { checkBounds, checkHostAccess, checkMapFlags, checkNoOverlap, readPattern } from "./memory-rules.ts";

function resolveBuffer(queue: Queue, handle: Handle, parameter: string): BufferObject {
  const buffer = buffers.resolve(handle, parameter);
  checkSameContext(buffer, queue.context, parameter);
  return buffer;
}

function checkedRange(buffer: BufferObject, offsetBytes: number, sizeBytes: number, parameter: string): Box {
  checkBounds(buffer, offsetBytes, sizeBytes, parameter);
  return rangeOf(buffer, offsetBytes, sizeBytes);
}

function checkedBox(memory: BufferObject, layout: Pitched, region: Triple, parameter: string): Box {
  checkBounds(memory, layout.offsetBytes, spanBytes(layout, region), parameter);
  return { ...layout, memory, region };
}

function checkedRegion(sizes: Sizes): Triple {
  const region = requiredTriple(sizes, "region");
  if (region.includes(0)) throw invalidValue(`region (${region.join(", ")}) has a size of 0`);
  return region;
}

/** One side of a rectangular command, whose parameters' names start with `side`. */
function checkedLayout(
  side: string,
  origin: Sizes,
  region: Triple,
  givenRowPitch: number,
  givenSlicePitch: number,
): Pitched {
  const [x, y, z] = requiredTriple(origin, `${side}_origin`);
  const rowPitch = givenRowPitch || region[0];
  const slicePitch = givenSlicePitch || region[1] * rowPitch;
  if (rowPitch < region[0]) throw invalidValue(`${side}_row_pitch (${rowPitch}) is less than region[0] (${region[0]})`);
  if (slicePitch < region[1] * rowPitch || slicePitch % rowPitch !== 0) {
    throw invalidValue(`${side}_slice_pitch (${slicePitch}) must be ${region[1]} or more whole rows of ${rowPitch}`);
  }
  return { offsetBytes: x + y * rowPitch + z * slicePitch, rowPitch, slicePitch };
}

function transfer(kind: "read" | "write", type: number) {
  return (
    queueHandle: Handle,
    handle: Handle,
    blocking: boolean,
    offsetBytes: number,
    sizeBytes: number,
    pointer: HostMemory | null,
    waitList: WaitList,
    event: Handle,
  ): Blocking<void> => {
    const queue = queues.resolve(queueHandle);
    const buffer = resolveBuffer(queue, handle, "buffer");
    const box = checkedRange(buffer, offsetBytes, sizeBytes, "buffer");
    const host = required(pointer, "ptr");
    checkHostAccess(buffer, kind);
    return enqueueAndWait<void>(submission(queue, type, waitList, event), { kind, box, host }, blocking, undefined);
  };
}

export const clEnqueueReadBuffer = transfer("read", CL.COMMAND_READ_BUFFER);
export const clEnqueueWriteBuffer = transfer("write", CL.COMMAND_WRITE_BUFFER);

function rectangularTransfer(kind: "read" | "write", type: number) {
  return (
    queueHandle: Handle,
    handle: Handle,
    blocking: boolean,
    bufferOrigin: Sizes,
    hostOrigin: Sizes,
    sizes: Sizes,
    bufferRowPitch: number,
    bufferSlicePitch: number,
    hostRowPitch: number,
    hostSlicePitch: number,
    pointer: HostMemory | null,
    waitList: WaitList,
    event: Handle,
  ): Blocking<void> => {
    const queue = queues.resolve(queueHandle);
    const buffer = resolveBuffer(queue, handle, "buffer");
    const region = checkedRegion(sizes);
    const layout = checkedLayout("buffer", bufferOrigin, region, bufferRowPitch, bufferSlicePitch);
    const hostLayout = checkedLayout("host", hostOrigin, region, hostRowPitch, hostSlicePitch);
    const command = {
      kind,
      box: checkedBox(buffer, layout, region, "buffer"),
      host: required(pointer, "ptr"),
      hostLayout,
    };
    checkHostAccess(buffer, kind);
    return enqueueAndWait<void>(submission(queue, type, waitList, event), command, blocking, undefined);
  };
}

export const clEnqueueReadBufferRect = rectangularTransfer("read", CL.COMMAND_READ_BUFFER_RECT);
export const clEnqueueWriteBufferRect = rectangularTransfer("write", CL.COMMAND_WRITE_BUFFER_RECT);

export function copyBuffer(
  queue: Queue,
  sourceHandle: Handle,
  targetHandle: Handle,
  sourceOffset: number,
  targetOffset: number,
  sizeBytes: number,
): Command {
  const sourceBuffer = resolveBuffer(queue, sourceHandle, "src_buffer");
  const targetBuffer = resolveBuffer(queue, targetHandle, "dst_buffer");
  const source = checkedRange(sourceBuffer, sourceOffset, sizeBytes, "src_buffer");
  const target = checkedRange(targetBuffer, targetOffset, sizeBytes, "dst_buffer");
  checkNoOverlap(source, target);
  return { kind: "copy", source, target };
}

export const clEnqueueCopyBuffer = enqueues(CL.COMMAND_COPY_BUFFER, copyBuffer);

export function copyBufferRect(
  queue: Queue,
  sourceHandle: Handle,
  targetHandle: Handle,
  sourceOrigin: Sizes,
  targetOrigin: Sizes,
  sizes: Sizes,
  sourceRowPitch: number,
  sourceSlicePitch: number,
  targetRowPitch: number,
  targetSlicePitch: number,
): Command {
  const sourceBuffer = resolveBuffer(queue, sourceHandle, "src_buffer");
  const targetBuffer = resolveBuffer(queue, targetHandle, "dst_buffer");
  const region = checkedRegion(sizes);
  const sourceLayout = checkedLayout("src", sourceOrigin, region, sourceRowPitch, sourceSlicePitch);
  const targetLayout = checkedLayout("dst", targetOrigin, region, targetRowPitch, targetSlicePitch);
  const source = checkedBox(sourceBuffer, sourceLayout, region, "src_buffer");
  const target = checkedBox(targetBuffer, targetLayout, region, "dst_buffer");
  if (sourceBuffer === targetBuffer && source.rowPitch !== target.rowPitch && source.slicePitch !== target.slicePitch) {
    throw invalidValue("a copy within one buffer cannot change both the row pitch and the slice pitch");
  }
  checkNoOverlap(source, target);
  return { kind: "copy", source, target };
}

export const clEnqueueCopyBufferRect = enqueues(CL.COMMAND_COPY_BUFFER_RECT, copyBufferRect);

export function fillBuffer(
  queue: Queue,
  handle: Handle,
  patternBytes: Uint8Array | null,
  patternSize: number,
  offsetBytes: number,
  sizeBytes: number,
): Command {
  const box = checkedRange(resolveBuffer(queue, handle, "buffer"), offsetBytes, sizeBytes, "buffer");
  const pattern = readPattern(patternBytes, patternSize, offsetBytes, sizeBytes);
  return { kind: "fill", box, pattern };
}

export const clEnqueueFillBuffer = enqueues(CL.COMMAND_FILL_BUFFER, fillBuffer);

/** The specification refuses a map over a live write mapping, but programs make them, so it succeeds. */
export function clEnqueueMapBuffer(
  queueHandle: Handle,
  handle: Handle,
  blocking: boolean,
  flags: number,
  offsetBytes: number,
  sizeBytes: number,
  waitList: WaitList,
  event: Handle,
): Blocking<bigint> {
  const queue = queues.resolve(queueHandle);
  const buffer = resolveBuffer(queue, handle, "buffer");
  const box = checkedRange(buffer, offsetBytes, sizeBytes, "buffer");
  if (sizeBytes === 0) throw invalidValue("size is 0");
  checkMapFlags(flags, buffer);
  const submitted = submission(queue, CL.COMMAND_MAP_BUFFER, waitList, event);
  const mapping = buffer.beginMapping(box, flags);
  return enqueueAndWait(submitted, { kind: "map", mapping }, blocking, mapping.address);
}
