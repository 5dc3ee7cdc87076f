// The chains of a wide vector's components are reordered, and a copy of float4s is not transposed.
// run: global=40 local=8 in=float[640](i % 7) out=float[640](-1) copy=float[160](-1)
// expect: out == (81 * (i % 7) + 40)
// expect: copy == (i % 7)
kernel void wide(global const float16 *in, global float16 *out, global float4 *copy) {
  int i = get_global_id(0);
  float16 x = in[i];
  for (int round = 0; round < get_num_groups(0) / 2; round++) x = (x * 3 + 1) * 3 + 1;
  out[i] = x;
  copy[i] = ((global const float4 *)in)[i];
}
