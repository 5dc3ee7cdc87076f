// Sine, cosine and tangent.
//
// An angle is written as n quarter turns plus an r within about pi/4 of 0. The low two bits of n pick sin(r) or
// cos(r), and a sign. Both polynomials are always evaluated, so a kernel that wants the sine and the cosine of one
// angle costs little more than one of them.

// sin(r + quarters * pi/2).
T __turned_sin(T r, U quarters) {
  T z = r * r;
  // Adding 0 keeps the sign of a zero r, which the negative tail would lose.
  T sine = mad(r, mad(z, __sin_tail(z), (T)0), r);
  T cosine = mad(z, __cos_tail(z), (T)1);
  return __flip_sign((quarters & 1) == 0 ? sine : cosine, AS_T(quarters << (BITS - 2)));
}

// tan(r + quarters * pi/2).
T __turned_tan(T r, U quarters) {
  T z = r * r;
  T tangent = mad(r * z, __tan_tail(z), r);
  T turned = -1 / tangent;
  return (quarters & 1) == 0 ? tangent : turned;
}

// Whether x is too large for __reduce_angle.
bool __is_huge_angle(T x) {
  return fabs(x) > (BITS == 64 && __CLEAT_FMA__ ? 0x1p36f : 0x1p17f);
}

T __reduce_angle(T x, private U *quarters) {
  T rounded = mad(x, (T)M_2_PI, ROUNDER);
  *quarters = AS_U(rounded);
  return __minus_quarter_turns(x, rounded - ROUNDER);
}

// The 64 bits of 1 / (2 pi) that start this far into its table.
ulong __inverse_turn_bits(int position) {
  int word = position >> 6;
  int shift = position & 63;
  return __inverse_turn[word] << shift | __inverse_turn[word + 1] >> 1 >> (63 - shift);
}

// Payne and Hanek's method, for any |x| of at least 1. With x = m * 2^e for an integer m, the first e
// bits of 1 / (2 pi) give only whole turns, and those after the next 192 give too little to matter.
// Of the 128 bits of a turn that are kept, no double cancels more than 64.
T __reduce_huge_angle(T x, private U *quarters) {
  ulong bits = as_ulong(fabs((double)x));
  ulong m = (bits & ((1UL << 52) - 1)) | 1UL << 52;
  int position = (int)(bits >> 52) - 1075 + 64;
  ulong middle = __inverse_turn_bits(position + 64);
  ulong carried = mul_hi(m, __inverse_turn_bits(position + 128));
  ulong low = m * middle + carried;
  ulong high = m * __inverse_turn_bits(position) + mul_hi(m, middle) + (low < carried);

  // The nearest quarter turn, and the distance to it as a fraction of a quarter turn.
  ulong nearest = (high + (1UL << 61)) >> 62;
  high = high << 2 | low >> 62;
  low <<= 2;
  bool is_short = (long)high < 0;
  if (is_short) {
    high = ~high;
    low = ~low;
  }
  int zeros = (int)clz(high | 1);
  ulong leading = high << zeros | low >> 1 >> (63 - zeros);
  T r = (T)mul_hi(leading, __scaled_quarter_pi()) * __power_of_two(-63 - zeros);

  *quarters = (U)(x < 0 ? -nearest : nearest);
  return fabs(x) < INFINITY ? __flip_sign(is_short ? -r : r, x) : (T)NAN;
}

__attribute__((noinline)) T __huge_sin(T x, U phase) {
  U quarters;
  T r = __reduce_huge_angle(x, &quarters);
  return __turned_sin(r, quarters + phase);
}

__attribute__((noinline)) T __huge_tan(T x) {
  U quarters;
  T r = __reduce_huge_angle(x, &quarters);
  return __turned_tan(r, quarters);
}

// sin(x + phase * pi/2). The usual case comes before the test, where calls on one angle can share it.
T __shifted_sin(T x, U phase) {
  U quarters;
  T r = __reduce_angle(x, &quarters);
  T result = __turned_sin(r, quarters + phase);
  if (__is_huge_angle(x)) result = __huge_sin(x, phase);
  return result;
}

T __sin(T x) {
  return __shifted_sin(x, 0);
}

T __cos(T x) {
  return __shifted_sin(x, 1);
}

T __sincos(T x, private T *cosine) {
  *cosine = __cos(x);
  return __sin(x);
}

T __tan(T x) {
  U quarters;
  T r = __reduce_angle(x, &quarters);
  T result = __turned_tan(r, quarters);
  if (__is_huge_angle(x)) result = __huge_tan(x);
  return result;
}

// Reduces the angle pi * x. Taking off whole and quarter turns is exact for every x.
T __reduce_half_turns(T x, private U *quarters) {
  T within_turn = mad(rint(x * 0.5f), (T)-2, x);
  T rounded = mad(within_turn, (T)2, ROUNDER);
  *quarters = AS_U(rounded);
  return mad(rounded - ROUNDER, (T)-0.5f, within_turn) * (T)M_PI;
}

T __sinpi(T x) {
  U quarters;
  T r = __reduce_half_turns(x, &quarters);
  T result = __turned_sin(r, quarters);
  return result == 0 ? copysign((T)0, x) : result;
}

T __cospi(T x) {
  U quarters;
  T r = __reduce_half_turns(x, &quarters);
  // Adding 0 makes every zero positive.
  return __turned_sin(r, quarters + 1) + 0;
}

T __tanpi(T x) {
  U quarters;
  T r = __reduce_half_turns(x, &quarters);
  // On an axis, this zero gives the result the sign that sinpi(x) / cospi(x) has.
  T zero = __flip_sign(copysign((T)0, quarters & 1 ? -1 : x), AS_T(quarters << (BITS - 2)));
  return __turned_tan(r == 0 ? zero : r, quarters);
}
