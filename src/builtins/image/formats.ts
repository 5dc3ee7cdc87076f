// The image formats that kernels can read and write, in OpenCL's own codes.

export const CHANNEL_ORDERS = {
  R: 0x10b0,
  A: 0x10b1,
  RG: 0x10b2,
  RA: 0x10b3,
  RGB: 0x10b4,
  RGBA: 0x10b5,
  BGRA: 0x10b6,
  ARGB: 0x10b7,
  INTENSITY: 0x10b8,
  LUMINANCE: 0x10b9,
  DEPTH: 0x10bd,
  sRGBA: 0x10c1,
  sBGRA: 0x10c2,
  ABGR: 0x10c3,
} as const;

export const CHANNEL_TYPES = {
  SNORM_INT8: 0x10d0,
  SNORM_INT16: 0x10d1,
  UNORM_INT8: 0x10d2,
  UNORM_INT16: 0x10d3,
  UNORM_SHORT_565: 0x10d4,
  UNORM_SHORT_555: 0x10d5,
  UNORM_INT_101010: 0x10d6,
  SIGNED_INT8: 0x10d7,
  SIGNED_INT16: 0x10d8,
  SIGNED_INT32: 0x10d9,
  UNSIGNED_INT8: 0x10da,
  UNSIGNED_INT16: 0x10db,
  UNSIGNED_INT32: 0x10dc,
  HALF_FLOAT: 0x10dd,
  FLOAT: 0x10de,
} as const;

export type ChannelOrderName = keyof typeof CHANNEL_ORDERS;
export type ChannelTypeName = keyof typeof CHANNEL_TYPES;

export interface ImageFormat {
  readonly order: ChannelOrderName;
  readonly type: ChannelTypeName;
  readonly channelOrder: number;
  readonly channelDataType: number;
  readonly pixelBytes: number;
  /**
   * For each stored channel, lowest address first, the component of a colour that it takes: 0 for
   * red to 3 for alpha. A packed type holds red in its highest field.
   */
  readonly components: readonly number[];
  /** Whether kernels may write it. All can be read. DEPTH is for 2D images and their arrays only. */
  readonly writable: boolean;
}

/** The size of one channel, or of the whole pixel for the packed types. */
const BYTES: Record<ChannelTypeName, number> = {
  SNORM_INT8: 1,
  UNORM_INT8: 1,
  SIGNED_INT8: 1,
  UNSIGNED_INT8: 1,
  SNORM_INT16: 2,
  UNORM_INT16: 2,
  SIGNED_INT16: 2,
  UNSIGNED_INT16: 2,
  HALF_FLOAT: 2,
  SIGNED_INT32: 4,
  UNSIGNED_INT32: 4,
  FLOAT: 4,
  UNORM_SHORT_565: 2,
  UNORM_SHORT_555: 2,
  UNORM_INT_101010: 4,
};

const PACKED: ChannelTypeName[] = ["UNORM_SHORT_565", "UNORM_SHORT_555", "UNORM_INT_101010"];
const ONE_BYTE: ChannelTypeName[] = ["SNORM_INT8", "UNORM_INT8", "SIGNED_INT8", "UNSIGNED_INT8"];
const FRACTIONAL: ChannelTypeName[] = ["SNORM_INT8", "UNORM_INT8", "SNORM_INT16", "UNORM_INT16", "HALF_FLOAT", "FLOAT"];
const UNPACKED = (Object.keys(CHANNEL_TYPES) as ChannelTypeName[]).filter((type) => !PACKED.includes(type));

function formats(order: ChannelOrderName, components: number[], types: ChannelTypeName[]): ImageFormat[] {
  return types.map((type) => ({
    order,
    type,
    channelOrder: CHANNEL_ORDERS[order],
    channelDataType: CHANNEL_TYPES[type],
    pixelBytes: BYTES[type] * (PACKED.includes(type) ? 1 : components.length),
    components,
    writable: !order.startsWith("s"),
  }));
}

export const IMAGE_FORMATS: readonly ImageFormat[] = [
  ...formats("RGBA", [0, 1, 2, 3], UNPACKED),
  ...formats("BGRA", [2, 1, 0, 3], ONE_BYTE),
  ...formats("ARGB", [3, 0, 1, 2], ONE_BYTE),
  ...formats("ABGR", [3, 2, 1, 0], ONE_BYTE),
  ...formats("R", [0], UNPACKED),
  ...formats("A", [3], UNPACKED),
  ...formats("RG", [0, 1], UNPACKED),
  ...formats("RA", [0, 3], UNPACKED),
  ...formats("RGB", [0, 1, 2], PACKED),
  ...formats("INTENSITY", [0], FRACTIONAL),
  ...formats("LUMINANCE", [0], FRACTIONAL),
  ...formats("DEPTH", [0], ["UNORM_INT16", "FLOAT"]),
  ...formats("sRGBA", [0, 1, 2, 3], ["UNORM_INT8"]),
  ...formats("sBGRA", [2, 1, 0, 3], ["UNORM_INT8"]),
];

export function findImageFormat(channelOrder: number, channelDataType: number): ImageFormat | undefined {
  return IMAGE_FORMATS.find(
    (format) => format.channelOrder === channelOrder && format.channelDataType === channelDataType,
  );
}
