// The queries give the sizes and the format (OpenCL C §6.15.15.5).
// run: solid=image(R, FLOAT, 2x3x4){0} layered=image(RGBA, UNORM_INT8, 5x6x7){0} out=int[9]
// expect: out == [2, 3, 4, 0, 5, 6, 7, 1, 1]
kernel void queries(read_only image3d_t solid, write_only image2d_array_t layered, global int *out) {
  vstore4(get_image_dim(solid), 0, out);
  vstore2(get_image_dim(layered), 2, out);
  out[6] = get_image_array_size(layered);
  out[7] = get_image_channel_order(layered) == CLK_RGBA;
  out[8] = get_image_channel_data_type(solid) == CLK_FLOAT;
}
