// Images that stay on the device between runs.

import { CHANNEL_ORDERS, CHANNEL_TYPES, findImageFormat, type ImageFormat } from "../builtins/image/formats.ts";
import type { ImageKind } from "../ir/core/kernel.ts";
import { transferCommand } from "../runtime/commands/array-transfer.ts";
import * as CL from "../runtime/constants.ts";
import { ImageObject, imageBytes, MAX_IMAGE_BYTES } from "../runtime/objects/image.ts";
import { type ArrayType, initialise } from "./buffer.ts";
import type { LibraryDevice } from "./device.ts";
import { Handle } from "./handle.ts";
import type { DeviceImage, ImageOptions, TypedArray } from "./types.ts";
import { checkCount, checkKeys, choose, describe, isTypedArray, mismatch, refuseExtra } from "./validation.ts";

const OBJECT_TYPES = {
  "1d": CL.MEM_OBJECT_IMAGE1D,
  "1d_array": CL.MEM_OBJECT_IMAGE1D_ARRAY,
  "2d": CL.MEM_OBJECT_IMAGE2D,
  "2d_array": CL.MEM_OBJECT_IMAGE2D_ARRAY,
  "2d_depth": CL.MEM_OBJECT_IMAGE2D,
  "2d_array_depth": CL.MEM_OBJECT_IMAGE2D_ARRAY,
  "3d": CL.MEM_OBJECT_IMAGE3D,
} satisfies Partial<Record<ImageKind, number>>;

export class LibraryImage extends Handle<ImageObject> implements DeviceImage {
  readonly width: number;
  readonly height: number;
  readonly kind: ImageKind;
  readonly format: ImageFormat;

  constructor(device: LibraryDevice, options: ImageOptions) {
    const keys = ["width", "height", "depth", "layers", "channelOrder", "channelType", "data"];
    checkKeys("an image's options", options, keys);
    const format = formatOf(options);
    const kind = kindOf(options);
    const width = checkCount("an image's width", options.width, 1);
    const height = checkCount("an image's height", options.height ?? 1, 1);
    const layout = {
      width,
      height,
      depth: checkCount("an image's depth", options.depth ?? 1, 1),
      arraySize: checkCount("an image's layers", options.layers ?? 1, 1),
      rowPitch: width * format.pixelBytes,
      slicePitch: width * height * format.pixelBytes,
      channelOrder: format.channelOrder,
      channelDataType: format.channelDataType,
    };
    const sizeBytes = imageBytes(layout);
    if (options.data !== undefined) checkPixels(options.data, format, sizeBytes);
    if (sizeBytes > MAX_IMAGE_BYTES)
      throw new RangeError(`the image takes ${sizeBytes} bytes, but must be under 4 GiB`);
    const image = new ImageObject(device.context, device.allocate("the image", sizeBytes), OBJECT_TYPES[kind], layout);
    initialise(image, options.data);
    super(device, image);
    this.width = width;
    this.height = height;
    this.kind = kind;
    this.format = format;
  }

  async read(...extra: never[]): Promise<TypedArray> {
    refuseExtra("an image's read()", extra);
    const { contents, sizeBytes } = this.use("the image");
    const type = arrayTypeOf(this.format);
    const data = new type(sizeBytes / new type(0).BYTES_PER_ELEMENT);
    await this.device.submit(transferCommand("read", contents, data));
    return data;
  }

  async write(data: TypedArray, ...extra: never[]): Promise<void> {
    refuseExtra("an image's write(data)", extra);
    const { contents, sizeBytes } = this.use("the image");
    checkPixels(data, this.format, sizeBytes);
    await this.device.submit(transferCommand("write", contents, data));
  }
}

function formatOf({ channelOrder = "RGBA", channelType = "UNORM_INT8" }: ImageOptions): ImageFormat {
  const order = choose("channelOrder", channelOrder, CHANNEL_ORDERS);
  const format = findImageFormat(order, choose("channelType", channelType, CHANNEL_TYPES));
  if (!format) throw new RangeError(`there is no image format ${channelOrder} with ${channelType}`);
  return format;
}

function kindOf({ height, depth, layers, channelOrder }: ImageOptions): keyof typeof OBJECT_TYPES {
  const dimensions = depth !== undefined ? 3 : height !== undefined ? 2 : 1;
  const kind = `${dimensions}d${layers === undefined ? "" : "_array"}${channelOrder === "DEPTH" ? "_depth" : ""}`;
  if (!Object.hasOwn(OBJECT_TYPES, kind)) throw new RangeError(`OpenCL has no image${kind}_t`);
  return kind as keyof typeof OBJECT_TYPES;
}

function arrayTypeOf({ type }: ImageFormat): ArrayType {
  if (type === "FLOAT") return Float32Array;
  const isSigned = type.startsWith("S");
  if (type.endsWith("INT8")) return isSigned ? Int8Array : Uint8Array;
  if (/INT16|HALF|SHORT/.test(type)) return isSigned ? Int16Array : Uint16Array;
  return isSigned ? Int32Array : Uint32Array;
}

function checkPixels(data: unknown, format: ImageFormat, sizeBytes: number): void {
  const expected = describe(new (arrayTypeOf(format))(0));
  // A canvas gives its pixels in a Uint8ClampedArray.
  if (!isTypedArray(data) || describe(data).replace("Clamped", "") !== expected) {
    throw mismatch(`the data of an image of ${format.type}`, expected, data);
  }
  if (data.byteLength !== sizeBytes) {
    throw new RangeError(
      `the image has ${sizeBytes / data.BYTES_PER_ELEMENT} elements, but the data has ${data.length}`,
    );
  }
}
