// Creating and querying images, and the formats that they can have.

import { IMAGE_FORMATS, type ImageFormat as SupportedFormat } from "../../builtins/image/formats.ts";
import type { Triple } from "../../ir/core/kernel.ts";
import * as CL from "../../runtime/constants.ts";
import type { ImageLayout } from "../../runtime/device.ts";
import type { HostMemory } from "../../runtime/memory/host-memory.ts";
import { BufferObject, type MemoryObject } from "../../runtime/memory/memory.ts";
import type { Context } from "../../runtime/objects/context.ts";
import {
  hasHeight,
  hasSlices,
  ImageObject,
  imageBytes,
  isArray,
  MAX_IMAGE_BYTES,
} from "../../runtime/objects/image.ts";
import { checkSameContext, invalidValue, readProperties } from "../checks.ts";
import {
  type Blocking,
  ClError,
  type Handle,
  type ImageDescription,
  type ImageFormat,
  type ListRequest,
  type Properties,
} from "../convention.ts";
import { contexts, hex, images, memoryObjects, publish } from "../handles.ts";
import * as info from "../info.ts";
import { MAX_IMAGE_2D_SIZE, MAX_IMAGE_3D_SIZE, MAX_IMAGE_ARRAY_SIZE, MAX_IMAGE_BUFFER_PIXELS } from "../limits.ts";
import { withStorageFor } from "./allocation.ts";
import { checkHostPointer, checkMemoryFlags, inheritFlags, publishWithContents } from "./memory-rules.ts";

/** The largest width, height, and depth or number of layers, for each type of image. */
const MAX_SIZES: Readonly<Record<number, Triple | undefined>> = {
  [CL.MEM_OBJECT_IMAGE1D]: [MAX_IMAGE_2D_SIZE, 1, 1],
  [CL.MEM_OBJECT_IMAGE1D_BUFFER]: [MAX_IMAGE_BUFFER_PIXELS, 1, 1],
  [CL.MEM_OBJECT_IMAGE1D_ARRAY]: [MAX_IMAGE_2D_SIZE, 1, MAX_IMAGE_ARRAY_SIZE],
  [CL.MEM_OBJECT_IMAGE2D]: [MAX_IMAGE_2D_SIZE, MAX_IMAGE_2D_SIZE, 1],
  [CL.MEM_OBJECT_IMAGE2D_ARRAY]: [MAX_IMAGE_2D_SIZE, MAX_IMAGE_2D_SIZE, MAX_IMAGE_ARRAY_SIZE],
  [CL.MEM_OBJECT_IMAGE3D]: [MAX_IMAGE_3D_SIZE, MAX_IMAGE_3D_SIZE, MAX_IMAGE_3D_SIZE],
};

/** The channel orders through which one image may view another's pixels, besides its own. */
const VIEW_ORDERS = [
  [CL.sRGBA, CL.RGBA],
  [CL.sBGRA, CL.BGRA],
  [CL.DEPTH, CL.R],
];

export function clGetSupportedImageFormats(
  context: Handle,
  flags: number,
  type: number,
  request: ListRequest,
): readonly ImageFormat[] {
  contexts.resolve(context);
  checkMemoryFlags(flags, CL.MEM_KERNEL_READ_AND_WRITE);
  if (!MAX_SIZES[type]) throw invalidValue(`image_type (${hex(type)}) is not a type of image`);
  if (request.hasArray && request.capacity === 0) throw invalidValue("num_entries is 0, but image_formats is not NULL");
  return supportedFormats(type, flags);
}

function supportedFormats(type: number, flags: number): SupportedFormat[] {
  const isWritten = !(flags & CL.MEM_READ_ONLY);
  const allowsDepth = type === CL.MEM_OBJECT_IMAGE2D || type === CL.MEM_OBJECT_IMAGE2D_ARRAY;
  return IMAGE_FORMATS.filter((format) => (format.writable || !isWritten) && (format.order !== "DEPTH" || allowsDepth));
}

export function clCreateImage(
  context: Handle,
  flags: number,
  format: ImageFormat | null,
  description: ImageDescription | null,
  host: HostMemory | null,
): Blocking<Handle> {
  return clCreateImageWithProperties(context, null, flags, format, description, host);
}

export function clCreateImageWithProperties(
  contextHandle: Handle,
  properties: Properties,
  flags: number,
  format: ImageFormat | null,
  description: ImageDescription | null,
  host: HostMemory | null,
): Blocking<Handle> {
  const context = contexts.resolve(contextHandle);
  readProperties(properties, [], CL.INVALID_PROPERTY);
  checkMemoryFlags(flags, CL.MEM_KERNEL_READ_AND_WRITE);
  checkFormat(format);
  checkDescription(description);
  const { type } = description;
  const parent = resolveParent(context, description);
  const options = {
    flags: parent ? inheritFlags(flags, parent) : flags || CL.MEM_READ_WRITE,
    properties: properties?.slice(),
  };
  checkHostPointer(flags, host);
  const supported = findSupportedFormat(format, type, options.flags);
  if (parent) {
    const layout = layoutOver(parent, supported, description);
    return publish(new ImageObject(context, { parent, offsetBytes: 0 }, type, layout, options));
  }
  if (!host && (description.rowPitch !== 0 || (hasSlices(type) && description.slicePitch !== 0))) {
    throw badDescription("the pitches must be 0 when host_ptr is NULL");
  }
  // An image on a host array keeps its padding, as does any copy of it.
  const given = layoutOf(supported, description);
  const layout =
    flags & CL.MEM_USE_HOST_PTR ? given : layoutOf(supported, { ...description, rowPitch: 0, slicePitch: 0 });
  const rowPitch = type === CL.MEM_OBJECT_IMAGE1D_ARRAY ? given.slicePitch : given.rowPitch;
  return withStorageFor(context, { flags, host, sizeBytes: imageBytes(layout) }, (placement, source) => {
    const image = new ImageObject(context, placement, type, layout, options);
    return publishWithContents(image, source, { offsetBytes: 0, rowPitch, slicePitch: given.slicePitch });
  });
}

export function clCreateImage2D(
  context: Handle,
  flags: number,
  format: ImageFormat | null,
  width: number,
  height: number,
  rowPitch: number,
  host: HostMemory | null,
): Blocking<Handle> {
  const geometry = { type: CL.MEM_OBJECT_IMAGE2D, width, height, depth: 0, rowPitch, slicePitch: 0 };
  return createWithoutDescription(context, flags, format, geometry, host);
}

export function clCreateImage3D(
  context: Handle,
  flags: number,
  format: ImageFormat | null,
  width: number,
  height: number,
  depth: number,
  rowPitch: number,
  slicePitch: number,
  host: HostMemory | null,
): Blocking<Handle> {
  contexts.resolve(context);
  if (depth <= 1) throw new ClError(CL.INVALID_IMAGE_SIZE, `image_depth is ${depth}; it must be more than 1`);
  const geometry = { type: CL.MEM_OBJECT_IMAGE3D, width, height, depth, rowPitch, slicePitch };
  return createWithoutDescription(context, flags, format, geometry, host);
}

/** The calls of OpenCL 1.1 are older than CL_INVALID_IMAGE_DESCRIPTOR. */
function createWithoutDescription(
  context: Handle,
  flags: number,
  format: ImageFormat | null,
  geometry: Omit<ImageDescription, "arraySize" | "mipLevels" | "samples" | "memObject">,
  host: HostMemory | null,
): Blocking<Handle> {
  try {
    return clCreateImage(
      context,
      flags,
      format,
      { ...geometry, arraySize: 0, mipLevels: 0, samples: 0, memObject: 0 },
      host,
    );
  } catch (error) {
    const isDescription = error instanceof ClError && error.code === CL.INVALID_IMAGE_DESCRIPTOR;
    throw isDescription ? new ClError(CL.INVALID_IMAGE_SIZE, error.message) : error;
  }
}

function badDescription(reason: string): ClError {
  return new ClError(CL.INVALID_IMAGE_DESCRIPTOR, reason);
}

function badFormat(reason: string): ClError {
  return new ClError(CL.INVALID_IMAGE_FORMAT_DESCRIPTOR, reason);
}

/** Checks that the specification defines the format, whether or not it is supported. */
function checkFormat(format: ImageFormat | null): asserts format is ImageFormat {
  if (!format) throw badFormat("image_format is NULL");
  const { channelOrder: order, channelDataType: type } = format;
  if (order < CL.R || order > CL.ABGR) throw badFormat(`${hex(order)} is not a channel order`);
  if (type < CL.SNORM_INT8 || type > CL.UNORM_INT_101010_2) throw badFormat(`${hex(type)} is not a channel data type`);
  const isPackedRgb = type === CL.UNORM_SHORT_565 || type === CL.UNORM_SHORT_555 || type === CL.UNORM_INT_101010;
  if (isPackedRgb && order !== CL.RGB && order !== CL.RGBx) throw badFormat("this data type needs CL_RGB or CL_RGBx");
  if (type === CL.UNORM_INT_101010_2 && order !== CL.RGBA) throw badFormat("CL_UNORM_INT_101010_2 needs CL_RGBA");
}

function findSupportedFormat(
  { channelOrder, channelDataType }: ImageFormat,
  type: number,
  flags: number,
): SupportedFormat {
  // The host may write any format, so only an image that kernels can do nothing but write is refused.
  const candidates = supportedFormats(type, flags & CL.MEM_WRITE_ONLY || CL.MEM_READ_ONLY);
  const found = candidates.find(
    (format) => format.channelOrder === channelOrder && format.channelDataType === channelDataType,
  );
  if (found) return found;
  const reason = `channel order ${hex(channelOrder)} with data type ${hex(channelDataType)} is not supported here`;
  throw new ClError(CL.IMAGE_FORMAT_NOT_SUPPORTED, reason);
}

function checkDescription(description: ImageDescription | null): asserts description is ImageDescription {
  if (!description) throw badDescription("image_desc is NULL");
  const limits = MAX_SIZES[description.type];
  if (!limits) throw badDescription(`image_type (${hex(description.type)}) is not a type of image`);
  if (description.mipLevels !== 0 || description.samples !== 0) {
    throw badDescription("num_mip_levels and num_samples must be 0");
  }
  const { width, height, depth, arraySize } = sizesOf(description);
  const sizes = [width, height, depth * arraySize];
  if (sizes.some((size, axis) => size === 0 || size > limits[axis])) {
    throw new ClError(CL.INVALID_IMAGE_SIZE, `the size is ${sizes.join(" x ")}; it can be up to ${limits.join(" x ")}`);
  }
}

/** With 1 for those that its type does not use. */
function sizesOf({
  type,
  width,
  height,
  depth,
  arraySize,
}: ImageDescription): Pick<ImageLayout, "width" | "height" | "depth" | "arraySize"> {
  return {
    width,
    height: hasHeight(type) ? height : 1,
    depth: type === CL.MEM_OBJECT_IMAGE3D ? depth : 1,
    arraySize: isArray(type) ? arraySize : 1,
  };
}

function layoutOf(
  { channelOrder, channelDataType, pixelBytes }: SupportedFormat,
  description: ImageDescription,
): ImageLayout {
  const sizes = sizesOf(description);
  const rowPitch = description.rowPitch || sizes.width * pixelBytes;
  const slicePitch = (hasSlices(description.type) && description.slicePitch) || sizes.height * rowPitch;
  if (rowPitch < sizes.width * pixelBytes || rowPitch % pixelBytes !== 0) {
    throw badDescription(
      `image_row_pitch (${rowPitch}) must be ${sizes.width} or more whole pixels of ${pixelBytes} bytes`,
    );
  }
  if (slicePitch < sizes.height * rowPitch || slicePitch % rowPitch !== 0) {
    throw badDescription(
      `image_slice_pitch (${slicePitch}) must be ${sizes.height} or more whole rows of ${rowPitch} bytes`,
    );
  }
  const sizeBytes = slicePitch * sizes.depth * sizes.arraySize;
  if (sizeBytes > MAX_IMAGE_BYTES)
    throw new ClError(CL.INVALID_IMAGE_SIZE, `the image takes ${sizeBytes} bytes; it must be under 4 GiB`);
  return { ...sizes, rowPitch, slicePitch, channelOrder, channelDataType };
}

/** The object whose memory the image is to share, if any. */
function resolveParent(context: Context, { type, memObject }: ImageDescription): MemoryObject | undefined {
  if (memObject === 0 && type !== CL.MEM_OBJECT_IMAGE1D_BUFFER) return undefined;
  const parent = memoryObjects.resolve(memObject, "mem_object", CL.INVALID_IMAGE_DESCRIPTOR);
  checkSameContext(parent, context, "mem_object");
  const isAllowed =
    parent instanceof ImageObject
      ? type === CL.MEM_OBJECT_IMAGE2D && parent.type === type
      : type === CL.MEM_OBJECT_IMAGE2D || type === CL.MEM_OBJECT_IMAGE1D_BUFFER;
  if (!isAllowed) throw badDescription("this type of image cannot be made from this kind of mem_object");
  return parent;
}

function layoutOver(parent: MemoryObject, format: SupportedFormat, description: ImageDescription): ImageLayout {
  if (!(parent instanceof ImageObject)) {
    const layout = layoutOf(format, description);
    if (imageBytes(layout) <= parent.sizeBytes) return layout;
    throw new ClError(
      CL.INVALID_IMAGE_SIZE,
      `the image needs ${imageBytes(layout)} bytes; its buffer has ${parent.sizeBytes}`,
    );
  }
  const { width, height, rowPitch, channelOrder, channelDataType } = parent.layout;
  if (description.width !== width || description.height !== height || (description.rowPitch || rowPitch) !== rowPitch) {
    throw badDescription("an image that is made from another must have the same size and pitch");
  }
  const isView = VIEW_ORDERS.some((pair) => pair.includes(channelOrder) && pair.includes(format.channelOrder));
  if (format.channelDataType !== channelDataType || (format.channelOrder !== channelOrder && !isView)) {
    throw badFormat("image_format is not compatible with the format of mem_object");
  }
  return { ...parent.layout, channelOrder: format.channelOrder };
}

export function clGetImageInfo(handle: Handle, name: number): Uint8Array {
  const image = images.resolve(handle);
  const { layout, type } = image;
  switch (name) {
    case CL.IMAGE_FORMAT:
      return info.uint(layout.channelOrder, layout.channelDataType);
    case CL.IMAGE_ELEMENT_SIZE:
      return info.ulong(image.pixelBytes);
    case CL.IMAGE_ROW_PITCH:
      return info.ulong(layout.rowPitch);
    case CL.IMAGE_SLICE_PITCH:
      return info.ulong(image.hasSlices ? layout.slicePitch : 0);
    case CL.IMAGE_WIDTH:
      return info.ulong(layout.width);
    case CL.IMAGE_HEIGHT:
      return info.ulong(hasHeight(type) ? layout.height : 0);
    case CL.IMAGE_DEPTH:
      return info.ulong(type === CL.MEM_OBJECT_IMAGE3D ? layout.depth : 0);
    case CL.IMAGE_ARRAY_SIZE:
      return info.ulong(isArray(type) ? layout.arraySize : 0);
    case CL.IMAGE_BUFFER:
      return info.handle(image.parent instanceof BufferObject ? image.parent : undefined);
    case CL.IMAGE_NUM_MIP_LEVELS:
    case CL.IMAGE_NUM_SAMPLES:
      return info.uint(0);
    default:
      throw info.unknownQuery(name);
  }
}
