// Clang's bit built-ins give the same results at run time as in a constant expression.
#define ALL(x, wide) \
  __builtin_bswap16(x), __builtin_bswap32(x), __builtin_bswap64(x), __builtin_bitreverse8(x), \
  __builtin_bitreverse16(x), __builtin_bitreverse32(x), __builtin_bitreverse64(x), __builtin_rotateleft8(x, 11), \
  __builtin_rotateright16(x, 4), __builtin_rotateleft32(x, 0), __builtin_rotateright64(x, 68), __builtin_clz(x), \
  __builtin_clzs(x), __builtin_ctzl(x), __builtin_clzll(wide), __builtin_ctzll(wide), __builtin_popcountll(wide), \
  __builtin_ffs(x), __builtin_ffs(x - x), __builtin_ffsll(wide), __builtin_parity(x), __builtin_clrsb(-x), \
  __builtin_clrsbll(wide), __builtin_abs(-x), __builtin_llabs(-wide) >> 64

constant ulong folded[] = {ALL(0x12345678, (7ll << 70))};

// run: out=ulong[25] same=int[25] x=0x12345678
// expect: out == [0x7856, 0x78563412, 0x7856341200000000, 0x1e, 0x1e6a, 0x1e6a2c48, 0x1e6a2c4800000000, 0xc3,
//   0x8567, 0x12345678, 0x8000000001234567, 3, 1, 3, 55, 70, 3, 4, 0, 71, 1, 2, 54, 0x12345678, 448]
// expect: same == (1)
kernel void bits(global ulong *out, global int *same, int x) {
  long long wide = (long long)(x >> 4 & 7) << 70;
  ulong computed[] = {ALL(x, wide)};
  for (int i = 0; i < 25; i++) same[i] = (out[i] = computed[i]) == folded[i];
}
