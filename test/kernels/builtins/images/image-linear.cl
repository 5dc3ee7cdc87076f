// The linear filter blends with the border, the edge or the far side, and never across layers.
// run: kernel=flat global=3 image=image(R, FLOAT, 2x2){4, 8, 16, 32} at=float[]{1, 1, 0, 0.5, 0.75, 0.5} out=float[3]
//   sampler=sampler(NORMALIZED_COORDS_FALSE, ADDRESS_CLAMP, FILTER_LINEAR)
// expect: out == [15, 2, 5]
// run: kernel=flat global=3 image=image(R, FLOAT, 2x2){4, 8, 16, 32} at=float[]{0, 0, 0, 0.25, 1.25, 1} out=float[3]
//   sampler=sampler(NORMALIZED_COORDS_TRUE, ADDRESS_REPEAT, FILTER_LINEAR)
// expect: out == [15, 6, 10]
// run: kernel=flat global=3 image=image(R, FLOAT, 2x2){4, 8, 16, 32} at=float[]{0, 0, 0.5, 0.5, 1.75, 1.5} out=float[3]
//   sampler=sampler(NORMALIZED_COORDS_FALSE, ADDRESS_NONE, FILTER_LINEAR)
// expect: out == [1, 4, 24]
// run: kernel=solid image=image(R, FLOAT, 2x2x2){1, 2, 4, 8, 16, 32, 64, 128} out=float[2]
// expect: out == [31.875, 4.75]
// run: kernel=layered image=image(R, FLOAT, 2x3){1, 2, 4, 8, 16, 32} out=float[3]
// expect: out == [6, 24, 1.5]
constant sampler_t linear = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;

kernel void flat(read_only image2d_t image, sampler_t sampler, global float2 *at, global float *out) {
  out[get_global_id(0)] = read_imagef(image, sampler, at[get_global_id(0)]).x;
}

kernel void solid(read_only image3d_t image, global float *out) {
  out[0] = read_imagef(image, linear, (float4)(1, 1, 1, 0)).x;
  out[1] = read_imagef(image, linear, (float4)(0.5f, 0.5f, 0.75f, 0)).x;
}

kernel void layered(read_only image1d_array_t image, global float *out) {
  out[0] = read_imagef(image, linear, (float2)(1, 0.7f)).x;
  out[1] = read_imagef(image, linear, (float2)(1, 9)).x;
  out[2] = read_imagef(image, linear, (float2)(1, -9)).x;
}
