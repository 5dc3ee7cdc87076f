// The checks before image reads and writes. They are compiled with the same bindings as the built-in function.

uint __colour_kind(int type) {
  if (type >= CLK_SIGNED_INT8 && type <= CLK_SIGNED_INT32) return SIGNED_COLOUR;
  return type >= CLK_UNSIGNED_INT8 && type <= CLK_UNSIGNED_INT32 ? UNSIGNED_COLOUR : FLOAT_COLOUR;
}

void __report_outside(local Group *group, uint local_id, uint site, uint index, int3 at) {
  __report(group, local_id, site, OUTSIDE_IMAGE, index, upsample((uint)at.y, (uint)at.x), (uint)at.z);
}

// Tracks an access to one pixel. A write has its new bytes at `stored`. For a read, says whether any are undefined.
OUTLINED int __visit_pixel(local Group *group, uint local_id, uint site, uint index, __image image, int x, int y, int z, ulong stored) {
  global Object *object = __object(group, index);
  uint bytes = __pixel_bytes(__image_order(image), __image_type(image));
  ulong address = (ulong)__pixel_address(image, (int3)(x, y, z), bytes);
  ulong offset = address - object->address;
  if (object->mapped_count) __check_access(group, local_id, site, index, offset, bytes, 1, stored ? IS_WRITE : IS_READ);
  __track(group, local_id, site / 2 << SITE_SHIFT | (stored ? KIND : PLAIN), index, address, offset, bytes, stored);
  uchar written = 0xff;
  for (uint i = 0; object->bits && i < bytes; i++) {
    global uchar *bits = __shadow(address + object->bits + i);
    if (stored) *bits = 0xff;
    else written &= *bits;
  }
  return written != 0xff;
}

int __visit_sample(local Group *group, uint local_id, uint site, uint index, __image image, uint sampler, int3 at, int layer) {
  global Object *object = __object(group, index);
  if (!(object->race_shadow | object->bits | object->mapped_count)) return 0;
  int3 size = __image_size(image);
  if (__addressing_mode(sampler) == CLK_ADDRESS_REPEAT) at += (size & (at < 0)) - (size & (at >= size));
  at = __in_layer(image, at, layer);
  if (__has_border(sampler) && !__is_inside(at, size)) return 0;
  at = clamp(at, (int3)0, size - 1);
  return __visit_pixel(group, local_id, site, index, image, at.x, at.y, at.z, 0);
}

// Checks the channel type and the sampler, and says whether both are valid.
OUTLINED bool __check_reader(local Group *group, uint local_id, uint site, uint index, int type, uint colour, uint sampler, bool is_indexed) {
  bool is_normalised = sampler & CLK_NORMALIZED_COORDS_TRUE;
  bool is_linear = sampler & CLK_FILTER_LINEAR;
  uint mode = __addressing_mode(sampler);
  bool repeats = mode == CLK_ADDRESS_REPEAT || mode == CLK_ADDRESS_MIRRORED_REPEAT;
  if (__colour_kind(type) != colour) {
    __report(group, local_id, site, WRONG_CHANNEL_TYPE, index, 0, 0);
  } else if ((repeats && !is_normalised) || (is_linear && colour != FLOAT_COLOUR) || (is_indexed && (is_normalised || is_linear))) {
    __report(group, local_id, site, WRONG_SAMPLER, index, sampler, is_indexed);
  } else {
    return true;
  }
  return false;
}

// This and the next say whether the colour depends on undefined bytes.
OUTLINED int __check_indexed_read(local Group *group, uint local_id, uint site, uint index, __image image, uint colour, uint sampler, int x, int y, int z) {
  int3 at = (int3)(x, y, z);
  if (!__check_reader(group, local_id, site, index, __image_type(image), colour, sampler, true)) return 0;
  if (__addressing_mode(sampler) == CLK_ADDRESS_NONE && !__is_inside(__in_layer(image, at, z), __image_size(image))) {
    __report_outside(group, local_id, site, index, at);
    return 0;
  }
  return __visit_sample(group, local_id, site, index, image, sampler, at, z);
}

OUTLINED int __check_sampled_read(local Group *group, uint local_id, uint site, uint index, __image image, uint colour, uint sampler, float x, float y, float z) {
  if (!__check_reader(group, local_id, site, index, __image_type(image), colour, sampler, false)) return 0;
  int layer = convert_int_rte(z);
  int3 size = __image_size(image);
  float3 at = __unnormalise((float3)(x, y, z), size, sampler);
  int3 nearest = __in_layer(image, convert_int3_rtn(at), layer);
  if (__addressing_mode(sampler) == CLK_ADDRESS_NONE && !__is_inside(nearest, size)) {
    __report_outside(group, local_id, site, index, nearest);
    return 0;
  }
  // A pixel with no weight is not read.
  bool is_linear = sampler & CLK_FILTER_LINEAR;
  int3 low = is_linear ? convert_int3_rtn(at - 0.5f) : nearest;
  int3 high = is_linear ? convert_int3_rtp(at - 0.5f) : nearest;
  int is_undefined = 0;
  #pragma unroll 1
  for (int corner = 0; corner < (is_linear ? 1 << DIMENSIONS : 1); corner++) {
    int3 is_high = (int3)(corner, corner >> 1, corner >> 2) & 1;
    is_undefined |= __visit_sample(group, local_id, site, index, image, sampler, is_high != 0 ? high : low, layer);
  }
  return is_undefined;
}

uint4 __encode_pixel(__image image, COLOUR colour) {
  int type = __image_type(image);
  return __pack_channels(ENCODE(colour, __image_order(image), type), type);
}

// Of a colour's undefined bits, those in channels that the image has.
uint __undefined_channels(__image image, uint4 undefined) {
  uint4 stored = __to_stored_order(undefined, __image_order(image));
  return stored.x | stored.y | stored.z | stored.w;
}

OUTLINED void __check_write(local Group *group, uint local_id, uint site, uint index, __image image, uint colour, ulong stored, int x, int y, int z) {
  if (__colour_kind(__image_type(image)) != colour) __report(group, local_id, site, WRONG_CHANNEL_TYPE, index, 0, 0);
  if (__is_inside((int3)(x, y, z), __image_size(image))) __visit_pixel(group, local_id, site, index, image, x, y, z, stored);
  else __report_outside(group, local_id, site, index, (int3)(x, y, z));
}
