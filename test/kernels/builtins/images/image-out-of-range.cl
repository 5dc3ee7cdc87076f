// Whatever the coordinates, a read stays inside the image and a write outside it is dropped.
// options: -cl-std=CL3.0
// run: global=5 image=image(R, SIGNED_INT32, 2x2x2){7, 7, 7, 7, 7, 7, 7, 7} out=int[5]
//   at=int[]{2, 0, 0, 0,  -1, 1, 0, 0,  0, 2, 0, 0,  0, 0, 0x40000000, 0,  0x7fffffff, -0x80000000, 2, 0}
// expect: out == [7, 7, 7, 7, 7]
// expect: image == (7)
kernel void outside(read_write image2d_array_t image, global int4 *at, global int *out) {
  size_t i = get_global_id(0);
  write_imagei(image, at[i], (int4)-1); // finding: image-access
  out[i] = read_imagei(image, at[i]).x; // finding: image-access
}
