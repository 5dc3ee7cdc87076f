// Reversing and counting bits, for integers of up to 128 bits.

// Swaps each pair of neighbouring groups of `width` bits.
U __swap_bit_groups(U x, int width) {
  U even_groups = (U)-1 / (((U)1 << width) + 1);
  return (x >> width & even_groups) | (x & even_groups) << width;
}

T __reverse_bytes(T x) {
  #pragma unroll
  for (int width = 8; width < BITS; width *= 2) x = __swap_bit_groups(x, width);
  return x;
}

T __reverse_bits(T x) {
  return __reverse_bytes(__swap_bit_groups(__swap_bit_groups(__swap_bit_groups(x, 1), 2), 4));
}

int __leading_zeros(U x) {
  #if BITS == 128
  return __uint128_leading_zeros(x);
  #else
  return clz(x);
  #endif
}

int __trailing_zeros(U x) {
  #if BITS == 128
  return (ulong)x != 0 ? ctz((ulong)x) : 64 + ctz((ulong)(x >> 64));
  #else
  return ctz(x);
  #endif
}

int __count_ones(U x) {
  #if BITS == 128
  return popcount((ulong)x) + popcount((ulong)(x >> 64));
  #else
  return popcount(x);
  #endif
}

int __parity(U x) {
  return __count_ones(x) & 1;
}

int __first_set_bit(U x) {
  return x != 0 ? __trailing_zeros(x) + 1 : 0;
}

int __redundant_sign_bits(I x) {
  return __leading_zeros(x < 0 ? ~x : x) - 1;
}

I __signed_abs(I x) {
  return x < 0 ? -(U)x : x;
}
