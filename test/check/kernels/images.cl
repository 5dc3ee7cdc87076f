// Coordinates, channel types and samplers, and races on pixels.
// options: -cl-std=CL3.0
constant sampler_t bare = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_LINEAR;
constant sampler_t tiled = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST;
constant sampler_t unit = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;

// run: kernel=reads in=image(R, FLOAT, 2x2){1, 2, 3, 4} out=float[7]
kernel void reads(read_only image2d_t in, global float *out) {
  out[0] = read_imagef(in, bare, (float2)(1.5f, 0.5f)).x;
  out[1] = read_imagef(in, unit, (float2)(7.0f, -1.0f)).x;
  out[2] = read_imagef(in, bare, (float2)(2.5f, 0.5f)).x; // finding: image-access
  out[3] = read_imagef(in, (int2)(0, -1)).x; // finding: image-access
  out[4] = read_imagef(in, tiled, (float2)(0.0f)).x; // finding: image-access
  out[5] = read_imagef(in, unit, (int2)(0)).x; // finding: image-access
  out[6] = read_imagei(in, (int2)(0)).x; // finding: image-access
}

// run: kernel=writes global=2 out=image(R, UNSIGNED_INT8, 4x2){0}
kernel void writes(write_only image2d_t out) {
  int i = get_global_id(0);
  uint4 red;
  red.x = i;
  write_imageui(out, (int2)(i, 0), red);
  write_imageui(out, (int2)(2, 0), (uint4)7);
  write_imageui(out, (int2)(3, 0), red); // finding: data-race
  write_imageui(out, (int2)(i, 2), red); // finding: image-access
  write_imagei(out, (int2)(i, 1), (int4)1); // finding: image-access
  write_imageui(out, (int2)(2 + i, 1), red.yxzw); // finding: uninitialized
}

// run: kernel=both global=2 local=2 pixels=image(R, SIGNED_INT32, 2x2){0} out=int[2]
kernel void both(read_write image2d_t pixels, global int *out) {
  int i = get_global_id(0);
  write_imagei(pixels, (int2)(i, 0), (int4)i);
  barrier(CLK_IMAGE_MEM_FENCE);
  out[i] = read_imagei(pixels, (int2)(1 - i, 0)).x;
  write_imagei(pixels, (int2)(i, 1), (int4)i); // finding: data-race
  barrier(CLK_GLOBAL_MEM_FENCE);
  out[i] = read_imagei(pixels, (int2)(1 - i, 1)).x; // finding: data-race
}
