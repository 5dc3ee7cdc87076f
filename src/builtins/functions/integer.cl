// The integer functions that take more than an instruction or two, for one lane. Sums that may
// wrap are done in the unsigned type.

U __integer_abs_diff(T x, T y) {
  return (U)max(x, y) - (U)min(x, y);
}

// x + y is 2 * (x & y) + (x ^ y), which can be halved without overflow.
T __integer_hadd(T x, T y) {
  return (x & y) + ((x ^ y) >> 1);
}

T __integer_rhadd(T x, T y) {
  return (x | y) - ((x ^ y) >> 1);
}

T __integer_mad_hi(T a, T b, T c) {
  return (U)mul_hi(a, b) + (U)c;
}

// The type's minimum if x is negative, and otherwise its maximum.
T __limit_towards(T x) {
  return (x >> (BITS - 1)) ^ HIGHEST;
}

T __integer_add_sat(T x, T y) {
  #if BITS < 32
  return clamp(x + y, (int)LOWEST, (int)HIGHEST);
  #elif IS_SIGNED
  T sum = (U)x + (U)y;
  return ((sum ^ x) & (sum ^ y)) < 0 ? __limit_towards(x) : sum;
  #else
  return x + min(y, ~x);
  #endif
}

T __integer_sub_sat(T x, T y) {
  #if !IS_SIGNED
  return x - min(x, y);
  #elif BITS < 32
  return clamp(x - y, (int)LOWEST, (int)HIGHEST);
  #else
  T difference = (U)x - (U)y;
  return ((x ^ y) & (x ^ difference)) < 0 ? __limit_towards(x) : difference;
  #endif
}

T __integer_mad_sat(T a, T b, T c) {
  #if BITS < 32 && IS_SIGNED
  return clamp(a * b + c, (int)LOWEST, (int)HIGHEST);
  #elif BITS < 32
  return min((uint)a * b + c, (uint)HIGHEST);
  #elif IS_SIGNED
  // The exact result, in two words. It fits if the high word only repeats the low word's sign.
  U product = (U)a * (U)b;
  U low = product + (U)c;
  T high = mul_hi(a, b) + (c >> (BITS - 1)) + (low < product);
  return high == (T)low >> (BITS - 1) ? (T)low : __limit_towards(high);
  #else
  T sum = add_sat(a * b, c);
  return mul_hi(a, b) != 0 ? HIGHEST : sum;
  #endif
}

// The low `count` bits, for a count from 0 to BITS.
U __low_bit_mask(uint count) {
  return count == 0 ? 0 : (U)-1 >> (BITS - count);
}

T __integer_bitfield_insert(T base, T insert, uint offset, uint count) {
  U mask = __low_bit_mask(count) << offset;
  return (base & ~mask) | ((U)insert << offset & mask);
}

U __integer_bitfield_extract_unsigned(T base, uint offset, uint count) {
  return (U)base >> offset & __low_bit_mask(count);
}

I __integer_bitfield_extract_signed(T base, uint offset, uint count) {
  I at_top = (U)base << (BITS - offset - count);
  return count == 0 ? 0 : at_top >> (BITS - count);
}

// A and B are vectors of four bytes.
T __byte_dot(A a, B b) {
  return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}

T __byte_dot_acc_sat(A a, B b, T sum) {
  return add_sat(__byte_dot(a, b), sum);
}
