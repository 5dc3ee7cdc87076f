// Masking and shifting an id keeps it affine only while its offsets stay within its base's zero bits.
// run: global=128 local=64 in=int[256](i * i) out=int[128]
// expect: out == ((i & 3) ** 2 + (i >> 2) ** 2 + (i ^ 5) ** 2 + ((i + 3) & 15) ** 2 + (i | 66) ** 2)
// run: global=128 local=64 global-offset=3 in=int[256](i * i) out=int[131]
// expect: out[3..131] == ((i & 3) ** 2 + (i >> 2) ** 2 + (i ^ 5) ** 2 + ((i + 3) & 15) ** 2 + (i | 66) ** 2)
kernel void bits(global const int *in, global int *out) {
  int i = get_global_id(0);
  out[i] = in[i & 3] + in[i >> 2] + in[i ^ 5] + in[(i + 3) & 15] + in[i | 66];
}
