// Decomposition of floating-point numbers, and error-free transformations for double-word arithmetic.
//
// Here and in the other files of this folder, T is float or double and the other names in capitals
// describe it (see formats.ts). A T2 is a number in two parts, hi + lo, where lo is much the smaller.

T2 __pair(T hi, T lo) {
  return (T2)(lo, hi);
}

// x, negated if `sign` has its sign bit set.
T __flip_sign(T x, T sign) {
  return AS_T(AS_U(x) ^ (AS_U(sign) & SIGN_BIT));
}

// x, kept within [-bound, bound]. A NaN stays, since min and max then give their first argument.
T __limit(T x, T bound) {
  return min(max(x, -bound), bound);
}

// 2^k, for the exponent of a normal number.
T __power_of_two(int k) {
  return AS_T((U)(k + BIAS) << FRACTION_BITS);
}

// Fast2Sum: the exact sum, when a is 0 or its exponent is at least b's.
T2 __ordered_sum(T a, T b) {
  T sum = a + b;
  return __pair(sum, b - (sum - a));
}

// 2Sum: the exact sum of any two numbers.
T2 __exact_sum(T a, T b) {
  T sum = a + b;
  T from_b = sum - a;
  return __pair(sum, (a - (sum - from_b)) + (b - from_b));
}

// The leading half of x's significant bits.
T __upper_half(T x) {
  return AS_T(AS_U(x) & (~(U)0 << (FRACTION_BITS / 2 + 1)));
}

// c - a * b, for a c close to the product, to about twice the working precision.
T __residual(T c, T a, T b) {
#if __CLEAT_FMA__
  return mad(-a, b, c);
#else
  T a_hi = __upper_half(a);
  T b_hi = __upper_half(b);
  T a_lo = a - a_hi;
  T b_lo = b - b_hi;
  return c - a_hi * b_hi - a_hi * b_lo - a_lo * b_hi - a_lo * b_lo;
#endif
}

// The product, to about twice the working precision.
T2 __long_product(T a, T b) {
  T product = a * b;
#if __CLEAT_FMA__
  return __pair(product, mad(a, b, -product));
#else
  return __pair(product, -__residual(product, a, b));
#endif
}

// Writes x as m * 2^exponent, and gives m, which is in [sqrt(1/2), sqrt(2)). Where x is 0, infinite,
// negative or NaN, the exponent is log2(x) and m is some number in that range, so that the special
// values of a logarithm come out of its ordinary arithmetic.
T __split_near_one(T x, private T *exponent) {
  T m = __split_normal_near_one(x, exponent);
  if (__unlikely(!__is_positive_normal(x))) {
    m = __split_normal_near_one(x * 0x1p64f, exponent);
    T unless_positive = x == 0 ? -(T)INFINITY : (T)NAN;
    *exponent += x > 0 ? max(x - 64, (T)-64) : unless_positive;
  }
  return m;
}

// One comparison, with the range moved to the bottom of the signed integers.
bool __is_positive_normal(T x) {
  U shift = SIGN_BIT - AS_U(MIN_NORMAL);
  return AS_I(AS_U(x) + shift) < AS_I(AS_U((T)INFINITY) + shift);
}

// The same for a positive, normal x.
T __split_normal_near_one(T x, private T *exponent) {
  U offset = AS_U(x) - AS_U((T)M_SQRT1_2);
#if BITS == 32
  *exponent = (T)(AS_I(offset) >> FRACTION_BITS);
#else
  // SIMD units can neither shift a signed long nor convert one, so the value is placed in the significand of a
  // constant, which is then subtracted.
  *exponent = AS_T((offset >> FRACTION_BITS) ^ AS_U(ROUNDER + 2048)) - (ROUNDER + 2048);
#endif
  return AS_T(AS_U(x) - (offset & (~(U)0 << FRACTION_BITS)));
}
