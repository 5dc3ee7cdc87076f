// Each addressing mode with the nearest pixel, at the centres of pixels -3 to 6 (OpenCL C §8.2).
// run: global=10 scale=1 image=image(R, FLOAT, 4){1, 2, 3, 4} out=float[10]
//   sampler=sampler(NORMALIZED_COORDS_FALSE, ADDRESS_CLAMP_TO_EDGE, FILTER_NEAREST)
// expect: out == [1, 1, 1, 1, 2, 3, 4, 4, 4, 4]
// run: global=10 scale=0.25 image=image(R, FLOAT, 4){1, 2, 3, 4} out=float[10]
//   sampler=sampler(NORMALIZED_COORDS_TRUE, ADDRESS_CLAMP, FILTER_NEAREST)
// expect: out == [0, 0, 0, 1, 2, 3, 4, 0, 0, 0]
// run: global=10 scale=0.25 image=image(R, FLOAT, 4){1, 2, 3, 4} out=float[10]
//   sampler=sampler(NORMALIZED_COORDS_TRUE, ADDRESS_REPEAT, FILTER_NEAREST)
// expect: out == [2, 3, 4, 1, 2, 3, 4, 1, 2, 3]
// run: global=10 scale=0.25 image=image(R, FLOAT, 4){1, 2, 3, 4} out=float[10]
//   sampler=sampler(NORMALIZED_COORDS_TRUE, ADDRESS_MIRRORED_REPEAT, FILTER_NEAREST)
// expect: out == [3, 2, 1, 1, 2, 3, 4, 4, 3, 2]
kernel void nearest(read_only image1d_t image, sampler_t sampler, float scale, global float *out) {
  int i = get_global_id(0);
  out[i] = read_imagef(image, sampler, (i - 2.5f) * scale).x;
}
