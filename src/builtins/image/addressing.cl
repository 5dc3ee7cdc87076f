// Reads and writes images: from coordinates to pixels, and the linear filter.
//
// A position has three coordinates, of which the first DIMENSIONS are addressed and filtered; if
// IS_LAYERED, the third is the layer. Tests on the sampler and the format are the same for every
// work-item, and fold away once a launch has made those constants. Whatever the coordinates, a read
// is clamped into the image, and a write outside it is dropped.

typedef const constant void *__image;

int3 __image_size(__image image) {
  int height = DIMENSIONS > 1 ? __image_height(image) : 1;
  int slices = DIMENSIONS > 2 ? __image_depth(image) : IS_LAYERED ? __image_layers(image) : 1;
  return (int3)(__image_width(image), height, slices);
}

bool __is_inside(int3 at, int3 size) {
  return all(as_uint3(at) < as_uint3(size));
}

uint __addressing_mode(uint sampler) {
  return sampler & (CLK_ADDRESS_CLAMP_TO_EDGE | CLK_ADDRESS_CLAMP | CLK_ADDRESS_REPEAT | CLK_ADDRESS_MIRRORED_REPEAT);
}

// With no addressing mode, a coordinate inside the image may still be filtered with pixels outside it.
bool __has_border(uint sampler) {
  uint mode = __addressing_mode(sampler);
  return mode == CLK_ADDRESS_CLAMP || (mode == CLK_ADDRESS_NONE && (sampler & CLK_FILTER_LINEAR));
}

global uchar *__pixel_address(__image image, int3 at, uint pixel_bytes) {
  uint offset = (uint)at.x * pixel_bytes + (uint)at.y * __image_row_pitch(image) + (uint)at.z * __image_slice_pitch(image);
  return __image_data(image) + offset;
}

COLOUR __read_pixel(__image image, uint sampler, int3 at) {
  int order = __image_order(image);
  int type = __image_type(image);
  int3 size = __image_size(image);
  uint pixel_bytes = __pixel_bytes(order, type);
  uint4 words = __load_pixel(__pixel_address(image, clamp(at, (int3)0, size - 1), pixel_bytes), pixel_bytes);
  // In every format, a pixel of zero bits decodes to the border colour.
  if (__has_border(sampler)) words = __is_inside(at, size) ? words : (uint4)0;
  return DECODE(__unpack_channels(words, type), order, type);
}

// Overwrites the coordinates that the sampler does not affect.
int3 __in_layer(__image image, int3 at, int layer) {
  int z = DIMENSIONS > 2 ? at.z : IS_LAYERED ? clamp(layer, 0, __image_layers(image) - 1) : 0;
  return (int3)(at.x, DIMENSIONS > 1 ? at.y : 0, z);
}

// Integer coordinates are neither normalised, repeated nor filtered.
COLOUR __read_image_indexed(__image image, uint sampler, int3 at) {
  return __read_pixel(image, sampler, __in_layer(image, at, at.z));
}

// After this, a mirrored image only needs clamping to its edge.
float3 __unnormalise(float3 at, int3 size, uint sampler) {
  if (!(sampler & CLK_NORMALIZED_COORDS_TRUE)) return at;
  if (__addressing_mode(sampler) == CLK_ADDRESS_REPEAT) at -= floor(at);
  if (__addressing_mode(sampler) == CLK_ADDRESS_MIRRORED_REPEAT) at = fabs(at - 2.0f * rint(0.5f * at));
  return at * convert_float3(size);
}

COLOUR __read_wrapped(__image image, uint sampler, int3 at, int layer) {
  int3 size = __image_size(image);
  if (__addressing_mode(sampler) == CLK_ADDRESS_REPEAT) at += (size & (at < 0)) - (size & (at >= size));
  return __read_pixel(image, sampler, __in_layer(image, at, layer));
}

COLOUR __read_filtered(__image image, uint sampler, float3 at, int layer) {
  float3 first = floor(at - 0.5f);
  float3 fraction = (at - 0.5f) - first;
  float4 sum = 0.0f;
  #pragma unroll
  for (int corner = 0; corner < 1 << DIMENSIONS; corner++) {
    int3 step = (int3)(corner, corner >> 1, corner >> 2) & 1;
    float3 weights = step == 0 ? 1.0f - fraction : fraction;
    float weight = weights.x;
    if (DIMENSIONS > 1) weight *= weights.y;
    if (DIMENSIONS > 2) weight *= weights.z;
    sum += weight * __read_wrapped(image, sampler, convert_int3(first) + step, layer);
  }
  return sum;
}

COLOUR __read_image_sampled(__image image, uint sampler, float3 coordinates) {
  int layer = convert_int_rte(coordinates.z);
  float3 at = __unnormalise(coordinates, __image_size(image), sampler);
  #if IS_FLOAT
  if (sampler & CLK_FILTER_LINEAR) return __read_filtered(image, sampler, at, layer);
  #endif
  return __read_wrapped(image, sampler, convert_int3_rtn(at), layer);
}

void __write_image(__image image, int3 at, COLOUR colour) {
  int order = __image_order(image);
  int type = __image_type(image);
  uint pixel_bytes = __pixel_bytes(order, type);
  uint4 words = __pack_channels(ENCODE(colour, order, type), type);
  if (__is_inside(at, __image_size(image))) __store_pixel(__pixel_address(image, at, pixel_bytes), pixel_bytes, words);
}
