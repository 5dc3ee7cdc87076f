// Neighbouring accesses are merged into wide ones, which must stop at the last byte that the kernel reads.
// run: kernel=pixels global=64 local=32 in=uchar[192](i) out=int[64] n=64
// expect: out == (9 * i + 3)
// run: kernel=pixels global=64 local=32 in=uchar[111](i) out=int[64] n=37
// expect: out == (i < 37 ? 9 * i + 3 : 0)
// run: kernel=opaque global=64 local=64 in=uchar[255](i) out=int[64]
// expect: out == (12 * i + 3)
// run: kernel=even global=64 local=8x1 in=uchar[127](i) out=int[64]
// expect: out == (2 * i)
// run: kernel=triples global=64 local=32 in=int[192](i) at=int[64](63 - i) out=int[64] n=64
// expect: out == (9 * 63 + 6)
// run: kernel=pairs global=64 local=32 in=int[74](i) at=int[64](36 - i) out=int[64] n=37
// expect: out == (i < 37 ? 4 * 36 + 2 : 0)
// run: kernel=shorts global=32 local=32 in=short[96](i) at=int[32](31 - i) out=int[32]
// expect: out == (9 * (31 - i) + 3)
// run: kernel=rows global=4x8 local=4x8 in=int[3](i + 1) out=int[32]
// expect: out == (i < 12 ? (i >> 2) + 1 : 0)
kernel void pixels(global const uchar *in, global int *out, uint n) {
  uint i = get_global_id(0);
  if (i < n) out[i] = in[3 * i] + in[3 * i + 1] + in[3 * i + 2];
}

kernel void opaque(global const uchar *in, global int *out) {
  size_t i = get_global_id(0);
  out[i] = in[4 * i] + in[4 * i + 1] + in[4 * i + 2];
}

kernel void even(global const uchar *in, global int *out) {
  int i = get_global_id(0);
  out[i] = in[2 * i];
}

kernel void triples(global const int *in, global const int *at, global int *out, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  int3 sum = vload3(i, in) + vload3(at[i], in);
  out[i] = sum.x + sum.y + sum.z;
}

kernel void pairs(global const int2 *in, global const int *at, global int *out, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  int2 sum = in[i] + in[at[i]];
  out[i] = sum.x + sum.y;
}

kernel void shorts(global const short *in, global const int *at, global int *out) {
  int3 v = convert_int3(vload3(at[get_global_id(0)], in));
  out[get_global_id(0)] = v.x + v.y + v.z;
}

kernel void rows(global const int *in, global int *out) {
  int y = get_global_id(1);
  if (y < 3) out[4 * y + get_global_id(0)] = in[y];
}
