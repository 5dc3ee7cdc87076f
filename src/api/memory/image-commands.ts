// Reading, writing, copying, filling and mapping images.

import type { Command } from "../../runtime/commands/command.ts";
import * as CL from "../../runtime/constants.ts";
import type { HostMemory } from "../../runtime/memory/host-memory.ts";
import type { Box } from "../../runtime/memory/memory.ts";
import { encodePixel } from "../../runtime/memory/pixel.ts";
import type { Pitched } from "../../runtime/memory/segment.ts";
import { packed, spanBytes } from "../../runtime/memory/segment.ts";
import type { ImageObject } from "../../runtime/objects/image.ts";
import type { Queue } from "../../runtime/objects/queue.ts";
import { checkSameContext, invalidValue, required, requiredTriple } from "../checks.ts";
import { type Blocking, ClError, type Handle, type MappedImage, type Sizes } from "../convention.ts";
import { buffers, images, queues } from "../handles.ts";
import { enqueueAndWait, enqueues, submission, type WaitList } from "../queues/enqueue.ts";
import { checkBounds, checkHostAccess, checkMapFlags, checkNoOverlap } from "./memory-rules.ts";

function resolveImage(queue: Queue, handle: Handle, parameter: string): ImageObject {
  const image = images.resolve(handle, parameter);
  checkSameContext(image, queue.context, parameter);
  return image;
}

/** An axis that the image lacks has an extent of 1, so its origin has to be 0 and its size 1. */
function checkedBox(image: ImageObject, originSizes: Sizes, regionSizes: Sizes, parameter: string): Box {
  const origin = requiredTriple(originSizes, parameter);
  const region = requiredTriple(regionSizes, "region");
  if (region.some((size, axis) => size === 0 || origin[axis] + size > image.extent[axis])) {
    const place = `region (${region.join(", ")}) at ${parameter} (${origin.join(", ")})`;
    throw invalidValue(`${place} is empty, or is not inside the image (${image.extent.join(", ")})`);
  }
  return image.box(origin, region);
}

/** The bytes of a buffer that a copy to or from `pixels` uses. */
function checkedBufferBox(queue: Queue, handle: Handle, offsetBytes: number, pixels: Box, parameter: string): Box {
  const buffer = buffers.resolve(handle, parameter);
  checkSameContext(buffer, queue.context, parameter);
  if (pixels.memory.parent === buffer) throw new ClError(CL.INVALID_MEM_OBJECT, `the image was made from ${parameter}`);
  const layout = packed(pixels.region, offsetBytes);
  checkBounds(buffer, offsetBytes, spanBytes(layout, pixels.region), parameter);
  return { ...layout, memory: buffer, region: pixels.region };
}

function checkedHostLayout(
  image: ImageObject,
  { region }: Box,
  givenRowPitch: number,
  givenSlicePitch: number,
): Pitched {
  const isLayerPerRow = image.type === CL.MEM_OBJECT_IMAGE1D_ARRAY;
  const rowPitch = givenRowPitch || region[0];
  const sliceBytes = isLayerPerRow ? rowPitch : rowPitch * region[1];
  const slicePitch = givenSlicePitch || sliceBytes;
  if (rowPitch < region[0]) throw invalidValue(`row_pitch (${rowPitch}) is less than a row (${region[0]} bytes)`);
  if (!image.hasSlices && givenSlicePitch !== 0) throw invalidValue("slice_pitch must be 0 for a 1D or 2D image");
  if (slicePitch < sliceBytes)
    throw invalidValue(`slice_pitch (${slicePitch}) is less than a slice (${sliceBytes} bytes)`);
  return { offsetBytes: 0, rowPitch: isLayerPerRow ? slicePitch : rowPitch, slicePitch };
}

function transfer(kind: "read" | "write", type: number) {
  return (
    queueHandle: Handle,
    handle: Handle,
    blocking: boolean,
    origin: Sizes,
    region: Sizes,
    rowPitch: number,
    slicePitch: number,
    pointer: HostMemory | null,
    waitList: WaitList,
    event: Handle,
  ): Blocking<void> => {
    const queue = queues.resolve(queueHandle);
    const image = resolveImage(queue, handle, "image");
    const box = checkedBox(image, origin, region, "origin");
    const hostLayout = checkedHostLayout(image, box, rowPitch, slicePitch);
    const command = { kind, box, host: required(pointer, "ptr"), hostLayout };
    checkHostAccess(image, kind);
    return enqueueAndWait<void>(submission(queue, type, waitList, event), command, blocking, undefined);
  };
}

export const clEnqueueReadImage = transfer("read", CL.COMMAND_READ_IMAGE);
export const clEnqueueWriteImage = transfer("write", CL.COMMAND_WRITE_IMAGE);

export function copyImage(
  queue: Queue,
  sourceHandle: Handle,
  targetHandle: Handle,
  sourceOrigin: Sizes,
  targetOrigin: Sizes,
  region: Sizes,
): Command {
  const sourceImage = resolveImage(queue, sourceHandle, "src_image");
  const targetImage = resolveImage(queue, targetHandle, "dst_image");
  const { channelOrder, channelDataType } = sourceImage.layout;
  if (channelOrder !== targetImage.layout.channelOrder || channelDataType !== targetImage.layout.channelDataType) {
    throw new ClError(CL.IMAGE_FORMAT_MISMATCH, "src_image and dst_image have different formats");
  }
  const source = checkedBox(sourceImage, sourceOrigin, region, "src_origin");
  const target = checkedBox(targetImage, targetOrigin, region, "dst_origin");
  checkNoOverlap(source, target);
  return { kind: "copy", source, target };
}

export const clEnqueueCopyImage = enqueues(CL.COMMAND_COPY_IMAGE, copyImage);

export function copyImageToBuffer(
  queue: Queue,
  image: Handle,
  buffer: Handle,
  origin: Sizes,
  region: Sizes,
  offsetBytes: number,
): Command {
  const source = checkedBox(resolveImage(queue, image, "src_image"), origin, region, "src_origin");
  const target = checkedBufferBox(queue, buffer, offsetBytes, source, "dst_buffer");
  return { kind: "copy", source, target };
}

export const clEnqueueCopyImageToBuffer = enqueues(CL.COMMAND_COPY_IMAGE_TO_BUFFER, copyImageToBuffer);

export function copyBufferToImage(
  queue: Queue,
  buffer: Handle,
  image: Handle,
  offsetBytes: number,
  origin: Sizes,
  region: Sizes,
): Command {
  const target = checkedBox(resolveImage(queue, image, "dst_image"), origin, region, "dst_origin");
  const source = checkedBufferBox(queue, buffer, offsetBytes, target, "src_buffer");
  return { kind: "copy", source, target };
}

export const clEnqueueCopyBufferToImage = enqueues(CL.COMMAND_COPY_BUFFER_TO_IMAGE, copyBufferToImage);

export function fillImage(
  queue: Queue,
  handle: Handle,
  colour: Uint8Array | null,
  origin: Sizes,
  region: Sizes,
): Command {
  const image = resolveImage(queue, handle, "image");
  const pattern = encodePixel(image.layout, required(colour, "fill_color"));
  const box = checkedBox(image, origin, region, "origin");
  return { kind: "fill", box, pattern };
}

export const clEnqueueFillImage = enqueues(CL.COMMAND_FILL_IMAGE, fillImage);

export function clEnqueueMapImage(
  queueHandle: Handle,
  handle: Handle,
  blocking: boolean,
  flags: number,
  origin: Sizes,
  region: Sizes,
  wantsRowPitch: boolean,
  wantsSlicePitch: boolean,
  waitList: WaitList,
  event: Handle,
): Blocking<MappedImage> {
  const queue = queues.resolve(queueHandle);
  const image = resolveImage(queue, handle, "image");
  const box = checkedBox(image, origin, region, "origin");
  if (!wantsRowPitch) throw invalidValue("image_row_pitch is NULL");
  if (!wantsSlicePitch && image.hasSlices) throw invalidValue("image_slice_pitch is NULL, but the image has slices");
  checkMapFlags(flags, image);
  const submitted = submission(queue, CL.COMMAND_MAP_IMAGE, waitList, event);
  const mapping = image.beginMapping(box, flags);
  const { rowPitch, slicePitch } = image.layout;
  const mapped = { address: mapping.address, rowPitch, slicePitch: image.hasSlices ? slicePitch : 0 };
  return enqueueAndWait(submitted, { kind: "map", mapping }, blocking, mapped);
}
