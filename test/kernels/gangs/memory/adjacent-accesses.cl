// Neighbouring components of one work-item are moved together, with and without a mask.
// run: global=37 local=37 in=float[148](i) out=float[148](-1) pairs=int[74](i) bytes=uchar[148](i)
// expect: out == (Math.floor(i / 4) % 5 == 0 ? -1 : (36 - Math.floor(i / 4)) * 4 + 3 - i % 4 + i)
// expect: pairs == (i ^ 1)
// expect: bytes == (i ^ 3)
kernel void swap(global const float4 *in, global float4 *out, global int2 *pairs, global uchar4 *bytes) {
  int i = get_global_id(0);
  if (i % 5 != 0) out[i] = in[max(36 - i, 0)].wzyx + in[i];
  pairs[i] = pairs[i].yx;
  bytes[i] = bytes[i].wzyx;
}
