// A depth image holds one float, and halves go in and out of any float format.
// options: -cl-std=CL3.0
// run: depth=image(DEPTH, UNORM_INT16, 2x1){0, 65535} colour=image(RG, FLOAT, 1x1){0.5, 3} out=half[4]
// expect: depth == [16384, 65535]
// expect: colour == [1, 6]
// expect: out == [0.5, 3, 0, 1]
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void depths(read_write image2d_depth_t depth, read_write image2d_t colour, global half4 *out) {
  write_imagef(depth, (int2)(0, 0), 0.25f * read_imagef(depth, (int2)(1, 0)));
  *out = read_imageh(colour, (int2)(0, 0));
  write_imageh(colour, (int2)(0, 0), *out + *out);
}
