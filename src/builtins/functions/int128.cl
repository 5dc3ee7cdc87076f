// Division of 128-bit integers, and conversions between them and floats. The front end lowers the
// other operators itself, so this code may use those.

__uint128_t __int128_magnitude(__int128_t x) {
  return x < 0 ? -(__uint128_t)x : x;
}

int __uint128_leading_zeros(__uint128_t x) {
  ulong high = x >> 64;
  return high != 0 ? clz(high) : 64 + clz((ulong)x);
}

// Restoring division, one step for each bit of the quotient. The divisor is not zero.
__uint128_t __uint128_quotient(__uint128_t dividend, __uint128_t divisor) {
  int steps = __uint128_leading_zeros(divisor) - __uint128_leading_zeros(dividend);
  __uint128_t quotient = 0;
  divisor <<= steps;
  for (; steps >= 0; steps--) {
    int fits = dividend >= divisor;
    dividend -= fits ? divisor : 0;
    quotient = quotient << 1 | fits;
    divisor >>= 1;
  }
  return quotient;
}

__uint128_t __uint128_remainder(__uint128_t dividend, __uint128_t divisor) {
  return dividend - __uint128_quotient(dividend, divisor) * divisor;
}

__int128_t __int128_quotient(__int128_t dividend, __int128_t divisor) {
  __uint128_t magnitude = __uint128_quotient(__int128_magnitude(dividend), __int128_magnitude(divisor));
  return (dividend ^ divisor) < 0 ? -magnitude : magnitude;
}

__int128_t __int128_remainder(__int128_t dividend, __int128_t divisor) {
  return dividend - __int128_quotient(dividend, divisor) * divisor;
}

// Keeps the top 64 bits, with a sticky bit for those dropped, so that the value is rounded only once.
T __uint128_to_float(__uint128_t x) {
  int dropped = 64 - clz((ulong)(x >> 64));
  ulong top = x >> dropped;
  ulong sticky = (__uint128_t)top << dropped != x;
  return (T)(top | sticky) * (dropped == 64 ? (T)0x1p64 : (T)(1ul << dropped));
}

T __int128_to_float(__int128_t x) {
  T magnitude = __uint128_to_float(__int128_magnitude(x));
  return x < 0 ? -magnitude : magnitude;
}

// These two saturate, and give 0 for a NaN, as the IR's conversions do.
__uint128_t __double_to_uint128(double x) {
  ulong high = x * 0x1p-64;
  ulong low = x - high * 0x1p64;
  return x >= 0x1p128 ? ~(__uint128_t)0 : (__uint128_t)high << 64 | low;
}

__int128_t __double_to_int128(double x) {
  __uint128_t limit = ((__uint128_t)1 << 127) - (x > 0);
  __uint128_t magnitude = fabs(x) >= 0x1p127 ? limit : __double_to_uint128(fabs(x));
  return x < 0 ? -magnitude : magnitude;
}
