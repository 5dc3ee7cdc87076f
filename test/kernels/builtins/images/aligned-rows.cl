// Rows of 32 bytes are what a GPU's texture units can read. Each run reads a row of pixels from x = -1 to 8.
// run: global=10 image=image(RGBA, UNORM_INT8, 8x2)(i * 3) scale=255 y=1 out=int[40]
//   s=sampler(NORMALIZED_COORDS_FALSE, ADDRESS_CLAMP_TO_EDGE, FILTER_NEAREST)
// expect: out == (3 * (32 + 4 * Math.min(7, Math.max(0, (i >> 2) - 1)) + i % 4))
// run: global=10 image=image(ARGB, UNORM_INT8, 8x2)(i * 3) scale=255 y=0 out=int[40]
//   s=sampler(NORMALIZED_COORDS_FALSE, ADDRESS_CLAMP, FILTER_NEAREST)
// expect: out == (i < 4 || i >= 36 ? 0 : 3 * (4 * ((i >> 2) - 1) + (i + 1) % 4))
// run: global=10 image=image(RGBA, SNORM_INT8, 8x2)(i * 4 - 128) scale=127 y=-5 out=int[40]
//   s=sampler(NORMALIZED_COORDS_FALSE, ADDRESS_CLAMP_TO_EDGE, FILTER_NEAREST)
// expect: out == (Math.max(-127, 4 * (4 * Math.min(7, Math.max(0, (i >> 2) - 1)) + i % 4) - 128))
// run: global=10 image=image(RGBA, UNORM_INT16, 8x2)(i * 1000) scale=65535 y=2 out=int[40]
//   s=sampler(NORMALIZED_COORDS_FALSE, ADDRESS_CLAMP_TO_EDGE, FILTER_NEAREST)
// expect: out == (1000 * (32 + 4 * Math.min(7, Math.max(0, (i >> 2) - 1)) + i % 4))
// run: global=10 image=image(RGBA, HALF_FLOAT, 8x2)((i - 9) * 2 ** -24) scale=16777216 y=0 out=int[40]
//   s=sampler(NORMALIZED_COORDS_FALSE, ADDRESS_CLAMP, FILTER_NEAREST)
// expect: out == (i < 4 || i >= 36 ? 0 : i - 13)
kernel void read_row(read_only image2d_t image, sampler_t s, float scale, int y, global int4 *out) {
  int x = get_global_id(0);
  out[x] = convert_int4_rte(scale * read_imagef(image, s, (int2)(x - 1, y)));
}
