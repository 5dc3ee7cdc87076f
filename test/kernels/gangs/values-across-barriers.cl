// Values of every size, conditions too, survive a barrier in a loop.
// run: global=200 local=100 in=uchar[200](i) out=long[200] rounds=3
// expect: out == ((BigInt(i) << 33n) + BigInt(i + (i % 3 == 0 ? 1000 : 0) + (i - i % 100) + (i + 3) % 100))
// expect: vectorised
kernel void rotate_values(global const uchar *in, global long *out, int rounds) {
  local int box[100];
  int i = get_global_id(0), me = get_local_id(0), moving = i;
  uchar small = in[i];
  bool third = small % 3 == 0;
  long wide = (long)small << 33;
  for (int k = 0; k < rounds; k++) {
    box[me] = moving;
    barrier(CLK_LOCAL_MEM_FENCE);
    moving = box[(me + 1) % 100];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[i] = wide + small + (third ? 1000 : 0) + moving;
}
