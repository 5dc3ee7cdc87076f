// Texture objects over the images in a GPU's memory. An image stays in its rows, so every command on it works as before.

import { type ChannelTypeName, findImageFormat } from "../../builtins/image/formats.ts";
import type { ImageLayout } from "../../runtime/device.ts";
import type { CudaContext } from "./context.ts";

/** CUarray_format, for the types whose conversion to `float` takes work. Other pixels are as quick to load. */
const FORMATS: Partial<Record<ChannelTypeName, number>> = {
  UNORM_INT8: 0x01,
  UNORM_INT16: 0x02,
  SNORM_INT8: 0x08,
  SNORM_INT16: 0x09,
  HALF_FLOAT: 0x10,
};
const CHANNELS = 4;
const START_ALIGN_BYTES = 512;
const PITCH_ALIGN_BYTES = 32;

/** CUDA_RESOURCE_DESC for a pitched 2D resource. */
const RESOURCE = { bytes: 144, type: 0, pointer: 8, format: 16, channels: 20, width: 24, height: 32, pitch: 40 };
const RESOURCE_TYPE_PITCH_2D = 3;
/** CUDA_TEXTURE_DESC. All zeros asks for the nearest texel, with integers read as normalised. */
const SAMPLING_BYTES = 104;

export interface TextureObject {
  readonly handle: bigint;
  /** As in the image's format. */
  readonly components: readonly number[];
}

/** For a 2D image at `pointer`. Undefined if the texture units cannot read it, or would be no faster. */
export function createTexture(context: CudaContext, pointer: bigint, layout: ImageLayout): TextureObject | undefined {
  const format = findImageFormat(layout.channelOrder, layout.channelDataType);
  const code = format && FORMATS[format.type];
  // The hardware's sRGB curve is less accurate than the library's.
  if (!format || !code || format.components.length !== CHANNELS || format.order.startsWith("s")) return undefined;
  if (Number(pointer) % START_ALIGN_BYTES !== 0 || layout.rowPitch % PITCH_ALIGN_BYTES !== 0) return undefined;

  const resource = Buffer.alloc(RESOURCE.bytes);
  resource.writeUInt32LE(RESOURCE_TYPE_PITCH_2D, RESOURCE.type);
  resource.writeBigUInt64LE(pointer, RESOURCE.pointer);
  resource.writeUInt32LE(code, RESOURCE.format);
  resource.writeUInt32LE(CHANNELS, RESOURCE.channels);
  resource.writeUInt32LE(layout.width, RESOURCE.width);
  resource.writeUInt32LE(layout.height, RESOURCE.height);
  resource.writeUInt32LE(layout.rowPitch, RESOURCE.pitch);
  const handle = new BigUint64Array(1);
  // The driver refuses an image that is too large for a texture.
  const status = context.enter().status("cuTexObjectCreate", handle, resource, Buffer.alloc(SAMPLING_BYTES), null);
  return status === 0 ? { handle: handle[0], components: format.components } : undefined;
}
