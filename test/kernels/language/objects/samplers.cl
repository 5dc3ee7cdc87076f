// A sampler may be a program-scope constant, a variable, or its bits.
// run: out=float[3] picture=image(R, FLOAT, 2x1){5, 7}
// expect: out == [7, 0, 7]
const sampler_t to_edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

float far_right(read_only image2d_t picture, sampler_t sampler) { return read_imagef(picture, sampler, (int2)(9, 0)).x; }

kernel void samplers(global float *out, image2d_t picture) {
  const sampler_t to_border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
  out[0] = far_right(picture, to_edge);
  out[1] = far_right(picture, to_border);
  out[2] = far_right(picture, CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST);
}
