// Pixels as the host sees them: how large one is, and how a fill colour becomes one (OpenCL C §8.3).

import { findImageFormat, type ImageFormat as SupportedFormat } from "../../builtins/image/formats.ts";
import { defined } from "../../support/assert.ts";
import * as CL from "../constants.ts";

export interface ImageFormat {
  readonly channelOrder: number;
  readonly channelDataType: number;
}

type Encoding = "snorm" | "unorm" | "int" | "uint" | "half" | "float";

const CHANNEL_TYPES: Readonly<Record<number, { readonly encoding: Encoding; readonly bits: number } | undefined>> = {
  [CL.SNORM_INT8]: { encoding: "snorm", bits: 8 },
  [CL.SNORM_INT16]: { encoding: "snorm", bits: 16 },
  [CL.UNORM_INT8]: { encoding: "unorm", bits: 8 },
  [CL.UNORM_INT16]: { encoding: "unorm", bits: 16 },
  [CL.SIGNED_INT8]: { encoding: "int", bits: 8 },
  [CL.SIGNED_INT16]: { encoding: "int", bits: 16 },
  [CL.SIGNED_INT32]: { encoding: "int", bits: 32 },
  [CL.UNSIGNED_INT8]: { encoding: "uint", bits: 8 },
  [CL.UNSIGNED_INT16]: { encoding: "uint", bits: 16 },
  [CL.UNSIGNED_INT32]: { encoding: "uint", bits: 32 },
  [CL.HALF_FLOAT]: { encoding: "half", bits: 16 },
  [CL.FLOAT]: { encoding: "float", bits: 32 },
};

/** Types that hold a whole pixel in one word: the widths of red, green and blue, highest first. */
const PACKED_TYPES: Readonly<Record<number, readonly number[] | undefined>> = {
  [CL.UNORM_SHORT_565]: [5, 6, 5],
  [CL.UNORM_SHORT_555]: [5, 5, 5],
  [CL.UNORM_INT_101010]: [10, 10, 10],
};

function supported({ channelOrder, channelDataType }: ImageFormat): SupportedFormat {
  return defined(findImageFormat(channelOrder, channelDataType), "the image format");
}

export function pixelBytes(format: ImageFormat): number {
  return supported(format).pixelBytes;
}

/** `colour` is a float4, int4 or uint4, as suits the format, or one float for CL_DEPTH. */
export function encodePixel(format: ImageFormat, colour: Uint8Array): Uint8Array {
  const components = new DataView(colour.buffer, colour.byteOffset, colour.length);
  const pixel = new Uint8Array(pixelBytes(format));
  const widths = PACKED_TYPES[format.channelDataType];
  if (widths) {
    let word = 0;
    for (const [component, bits] of widths.entries()) {
      word = (word << bits) | encodeChannel("unorm", bits, components, component, false);
    }
    storeLittleEndian(pixel, 0, pixel.length, word);
    return pixel;
  }
  const { encoding, bits } = defined(CHANNEL_TYPES[format.channelDataType]);
  const isSrgb = format.channelOrder === CL.sRGBA || format.channelOrder === CL.sBGRA;
  for (const [index, component] of supported(format).components.entries()) {
    const channel = encodeChannel(encoding, bits, components, component, isSrgb && component < 3);
    storeLittleEndian(pixel, (index * bits) / 8, bits / 8, channel);
  }
  return pixel;
}

function encodeChannel(encoding: Encoding, bits: number, colour: DataView, component: number, isSrgb: boolean): number {
  const offset = 4 * component;
  const real = colour.getFloat32(offset, true);
  const signedMax = 2 ** (bits - 1) - 1;
  const unsignedMax = 2 ** bits - 1;
  switch (encoding) {
    case "snorm":
      return roundToEven(Math.fround(clamp(real, -1, 1) * signedMax));
    case "unorm":
      return roundToEven(Math.fround(clamp(isSrgb ? linearToSrgb(real) : real, 0, 1) * unsignedMax));
    case "int":
      return clamp(colour.getInt32(offset, true), -signedMax - 1, signedMax);
    case "uint":
      return clamp(colour.getUint32(offset, true), 0, unsignedMax);
    case "half":
      return halfBits(real);
    case "float":
      return colour.getUint32(offset, true);
  }
}

function linearToSrgb(value: number): number {
  return value < 0.0031308 ? 12.92 * value : 1.055 * value ** (1 / 2.4) - 0.055;
}

export function halfBits(value: number): number {
  if (Number.isNaN(value)) return 0x7e00;
  const sign = value < 0 || Object.is(value, -0) ? 0x8000 : 0;
  const magnitude = Math.abs(value);
  if (magnitude >= 2 ** 16) return sign | 0x7c00;
  let exponent = -14;
  while (magnitude >= 2 ** (exponent + 1)) exponent++;
  // The significand's leading 1, and any carry out of rounding, add themselves to the exponent field.
  return sign | (((exponent + 14) << 10) + roundToEven(magnitude * 2 ** (10 - exponent)));
}

/** NaN becomes 0. */
function clamp(value: number, low: number, high: number): number {
  return Number.isNaN(value) ? 0 : Math.min(Math.max(value, low), high);
}

function roundToEven(value: number): number {
  const rounded = Math.round(value);
  return rounded - value === 0.5 && rounded % 2 !== 0 ? rounded - 1 : rounded;
}

function storeLittleEndian(bytes: Uint8Array, offset: number, sizeBytes: number, value: number): void {
  for (let index = 0; index < sizeBytes; index++) bytes[offset + index] = value >>> (8 * index);
}
