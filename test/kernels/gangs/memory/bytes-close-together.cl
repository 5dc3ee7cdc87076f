// Loads that are two or three bytes apart from one work-item to the next, with and without a mask.
// run: global=70 local=70 in=uchar[210](i + 40) sums=int[70](-1) signs=int[70](-1)
// expect: sums == (6 * (3 * i + 40) + 8)
// expect: signs == (i % 3 == 0 ? -1 : (2 * i + 41 << 24) >> 24)
kernel void pixels(global const uchar *in, global int *sums, global int *signs) {
  int i = get_global_id(0);
  sums[i] = in[3 * i] + 2 * in[3 * i + 1] + 3 * in[3 * i + 2];
  if (i % 3 != 0) signs[i] = ((global const char *)in)[2 * i + 1];
}
