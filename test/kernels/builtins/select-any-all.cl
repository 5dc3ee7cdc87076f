// A scalar mask selects by being non-zero; a vector mask, and any and all, by its top bits (OpenCL C §6.15.6).
// run: out=int[9] mask={1, -1, 0, -5}
// expect: out == [10, 20, 10, 20, 20, 1, 0, 0, 1]
kernel void masks(global int *out, int4 mask) {
  vstore4(select((int4)10, (int4)20, mask), 0, out);
  out[4] = select(10, 20, mask.x);
  out[5] = any(mask);
  out[6] = all(mask);
  out[7] = any(mask.xz);
  out[8] = all(convert_char3(mask.ywy));
}
