// Rounds of a 64-bit multiply-and-shift hash.
kernel void mix64(global ulong *out, int rounds) {
  ulong state = get_global_id(0), sum = 0;
  for (int round = 0; round < rounds; round++) {
    state += 0x9e3779b97f4a7c15UL;
    ulong mixed = (state ^ (state >> 31)) * 0xd6e8feb86659fd93UL;
    sum += rotate(mixed ^ (mixed >> 29), 17UL);
  }
  out[get_global_id(0)] = sum;
}
