// The formats of formats.ts, in three steps that each depend on one thing:
//
//   memory   <-> words      by the pixel's size, in one access
//   words    <-> channels   by the data type: integers in the order that they are stored
//   channels <-> colour     by the data type for the values, and the order for their places

// A packed type counts as one channel.
uint __channel_bytes(int type) {
  switch (type) {
  case CLK_UNORM_INT8:
  case CLK_SNORM_INT8:
  case CLK_SIGNED_INT8:
  case CLK_UNSIGNED_INT8:
    return 1;
  case CLK_FLOAT:
  case CLK_SIGNED_INT32:
  case CLK_UNSIGNED_INT32:
  case CLK_UNORM_INT_101010:
    return 4;
  default:
    return 2;
  }
}

uint __pixel_bytes(int order, int type) {
  uint bytes = __channel_bytes(type);
  switch (order) {
  case CLK_RGBA:
  case CLK_BGRA:
  case CLK_ARGB:
  case CLK_ABGR:
  case CLK_sRGBA:
  case CLK_sBGRA:
    return 4 * bytes;
  case CLK_RG:
  case CLK_RA:
    return 2 * bytes;
  default:
    return bytes;
  }
}

uint4 __load_pixel(const global uchar *address, uint bytes) {
  switch (bytes) {
  case 1: return (uint4)(*address, 0u, 0u, 0u);
  case 2: return (uint4)(*(const global ushort *)address, 0u, 0u, 0u);
  case 4: return (uint4)(*(const global uint *)address, 0u, 0u, 0u);
  case 8: return (uint4)(*(const global uint2 *)address, 0u, 0u);
  default: return *(const global uint4 *)address;
  }
}

void __store_pixel(global uchar *address, uint bytes, uint4 words) {
  switch (bytes) {
  case 1: *address = words.x; break;
  case 2: *(global ushort *)address = words.x; break;
  case 4: *(global uint *)address = words.x; break;
  case 8: *(global uint2 *)address = words.xy; break;
  default: *(global uint4 *)address = words;
  }
}

// Each channel with all its bits set.
uint4 __channel_masks(int type) {
  switch (type) {
  case CLK_UNORM_SHORT_565: return (uint4)(31u, 63u, 31u, 1u);
  case CLK_UNORM_SHORT_555: return (uint4)(31u, 31u, 31u, 1u);
  case CLK_UNORM_INT_101010: return (uint4)(1023u, 1023u, 1023u, 1u);
  default: return (uint4)(0xffffffffu >> (32 - 8 * __channel_bytes(type)));
  }
}

// Where each channel starts, for the types that fit a pixel in one word. A packed type has no
// alpha: what is read there is ignored, and zero is written.
uint4 __channel_shifts(int type) {
  switch (type) {
  case CLK_UNORM_SHORT_565: return (uint4)(11u, 5u, 0u, 0u);
  case CLK_UNORM_SHORT_555: return (uint4)(10u, 5u, 0u, 0u);
  case CLK_UNORM_INT_101010: return (uint4)(20u, 10u, 0u, 0u);
  default: return (uint4)(0u, 8u, 16u, 24u);
  }
}

bool __fits_one_word(int type) {
  return (__channel_bytes(type) == 1) | ((type >= CLK_UNORM_SHORT_565) & (type <= CLK_UNORM_INT_101010));
}

uint4 __unpack_channels(uint4 words, int type) {
  if (__fits_one_word(type)) return (words.xxxx >> __channel_shifts(type)) & __channel_masks(type);
  if (__channel_bytes(type) == 4) return words;
  return (uint4)(words.x & 0xffffu, words.x >> 16, words.y & 0xffffu, words.y >> 16);
}

uint4 __pack_channels(uint4 channels, int type) {
  uint4 fields = channels & __channel_masks(type);
  if (__fits_one_word(type)) {
    fields <<= __channel_shifts(type);
    return (uint4)(fields.x | fields.y | fields.z | fields.w, 0u, 0u, 0u);
  }
  if (__channel_bytes(type) == 4) return fields;
  return (uint4)(fields.x | fields.y << 16, fields.z | fields.w << 16, 0u, 0u);
}

// These two only move bits, so they work for floats and integers alike. `opaque` is the value of a missing alpha.
uint4 __to_colour_order(uint4 stored, int order, uint opaque) {
  switch (order) {
  case CLK_RGBA:
  case CLK_sRGBA: return stored;
  case CLK_BGRA:
  case CLK_sBGRA: return stored.zyxw;
  case CLK_ARGB: return stored.yzwx;
  case CLK_ABGR: return stored.wzyx;
  case CLK_RGB: return (uint4)(stored.xyz, opaque);
  case CLK_RG: return (uint4)(stored.xy, 0u, opaque);
  case CLK_RA: return (uint4)(stored.x, 0u, 0u, stored.y);
  case CLK_A: return (uint4)(0u, 0u, 0u, stored.x);
  case CLK_INTENSITY: return stored.xxxx;
  case CLK_LUMINANCE: return (uint4)(stored.xxx, opaque);
  default: return (uint4)(stored.x, 0u, 0u, opaque);
  }
}

uint4 __to_stored_order(uint4 colour, int order) {
  switch (order) {
  case CLK_RGBA: return colour;
  case CLK_BGRA: return colour.zyxw;
  case CLK_ARGB: return colour.wxyz;
  case CLK_ABGR: return colour.wzyx;
  case CLK_RGB: return (uint4)(colour.xyz, 0u);
  case CLK_RG: return (uint4)(colour.xy, 0u, 0u);
  case CLK_RA: return (uint4)(colour.xw, 0u, 0u);
  case CLK_A: return (uint4)(colour.w, 0u, 0u, 0u);
  default: return (uint4)(colour.x, 0u, 0u, 0u);
  }
}

int4 __sign_extend_channels(uint4 channels, int type) {
  int unused_bits = 32 - 8 * __channel_bytes(type);
  return as_int4(channels << (uint)unused_bits) >> unused_bits;
}

bool __is_signed_normalised(int type) {
  return (type == CLK_SNORM_INT8) | (type == CLK_SNORM_INT16);
}

// The curve's power is x^2.4 = x^2 * y, where y^5 = x^2. Over its range x^(3/8) is within 7% of
// y, and three of Newton's steps make that a float's precision, in far less code than pow.
float3 __srgb_to_linear(float3 encoded) {
  float3 x = (encoded + 0.055f) / 1.055f;
  float3 fourth_root = sqrt(sqrt(x));
  float3 y = fourth_root * sqrt(fourth_root);
  for (int step = 0; step < 3; step++) {
    float3 ratio = x / (y * y);
    y += 0.2f * (ratio * ratio - y);
  }
  return encoded <= 0.04045f ? encoded / 12.92f : x * x * y;
}

float4 __channels_to_floats(uint4 channels, int type) {
  if (type == CLK_FLOAT) return as_float4(channels);
  if (type == CLK_HALF_FLOAT) return convert_float4(as_half4(convert_ushort4(channels)));
  // Multiplying by the reciprocal is within the 1.5 ulp allowed, and gives exactly 1 at the top.
  int4 masks = as_int4(__channel_masks(type));
  if (!__is_signed_normalised(type)) return convert_float4(as_int4(channels)) * (1.0f / convert_float4(masks));
  int4 highest = masks >> 1;
  return convert_float4(max(__sign_extend_channels(channels, type), -highest)) * (1.0f / convert_float4(highest));
}

uint4 __floats_to_channels(float4 values, int type) {
  if (type == CLK_FLOAT) return as_uint4(values);
  if (type == CLK_HALF_FLOAT) return convert_uint4(as_ushort4(convert_half4(values)));
  bool is_signed = __is_signed_normalised(type);
  float4 highest = convert_float4(__channel_masks(type) >> (uint)is_signed);
  float4 lowest = is_signed ? -1.0f - highest : (float4)0.0f;
  float4 scaled = values * highest;
  // A NaN must become 0. Where 0 is the lowest code, the clamp does that already.
  if (is_signed) scaled = isnan(scaled) ? (float4)0.0f : scaled;
  scaled = lowest < scaled ? scaled : lowest;
  scaled = scaled < highest ? scaled : highest;
  // The addition rounds to an integer and leaves it in the low bits, which is all that packing keeps.
  return as_uint4(scaled + 0x1.8p23f);
}

float4 __decode_float(uint4 channels, int order, int type) {
  float4 values = __channels_to_floats(channels, type);
  if ((order == CLK_sRGBA) | (order == CLK_sBGRA)) values.xyz = __srgb_to_linear(values.xyz);
  return as_float4(__to_colour_order(as_uint4(values), order, as_uint(1.0f)));
}

int4 __decode_int(uint4 channels, int order, int type) {
  return as_int4(__to_colour_order(as_uint4(__sign_extend_channels(channels, type)), order, 1));
}

uint4 __decode_uint(uint4 channels, int order, int type) {
  return __to_colour_order(channels, order, 1);
}

uint4 __encode_float(float4 colour, int order, int type) {
  return __floats_to_channels(as_float4(__to_stored_order(as_uint4(colour), order)), type);
}

uint4 __encode_int(int4 colour, int order, int type) {
  int4 highest = as_int4(__channel_masks(type) >> 1);
  return __to_stored_order(as_uint4(clamp(colour, ~highest, highest)), order);
}

uint4 __encode_uint(uint4 colour, int order, int type) {
  return __to_stored_order(min(colour, __channel_masks(type)), order);
}
