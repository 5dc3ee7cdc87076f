// The cheap float functions, for native_*, half_* and -cl-fast-relaxed-math.
//
// Programs that use them are written for graphics processors, and check their results to match. So these stay within
// about 1e-6, and give infinities and NaNs where those do. They flush subnormal numbers to 0, and omit the extra
// precision that large arguments need.

T __native_exp2(T x) {
  // The exponent fields of these limits are those of 0 and infinity.
  x = min(max(x, (T)-BIAS), (T)(BIAS + 1));
  T n = floor(x);
  T r = x - n;
  return mad(r, __native_exp2_slope(r), 1.0f) * AS_T(AS_U(n + (ROUNDER + BIAS)) << FRACTION_BITS);
}

T __native_exp(T x) {
  return __native_exp2(x * M_LOG2E_F);
}

T __native_exp10(T x) {
  return __native_exp2(x * (T)(M_LN10 / M_LN2));
}

T __native_log2(T x) {
  T e;
  T m = __split_normal_near_one(x, &e);
  T s = (m - 1) / (m + 1);
  T result = mad(s, __native_log2_slope(s * s), e);
  if (__unlikely(!__is_positive_normal(x))) {
    T if_small = x < 0 ? NAN : -INFINITY;
    result = x < MIN_NORMAL ? if_small : x;
  }
  return result;
}

T __native_log(T x) {
  return __native_log2(x) * M_LN2_F;
}

T __native_log10(T x) {
  return __native_log2(x) * (T)(M_LN2 / M_LN10);
}

T __native_powr(T x, T y) {
  return __native_exp2(y * __native_log2(x));
}

// Keeps subnormal numbers, as relaxed math must.
T __relaxed_powr(T x, T y) {
  return __exp2(y * __log2(x));
}

T __relaxed_pow(T x, T y) {
  if (y == 2 || y == 3) return x * x * (y == 2 ? 1 : x);
  return __signed_power(__relaxed_powr(fabs(x), y), x, y);
}

// The angle in turns, within [-1/2, 1/2].
T __native_turns(T x) {
  T turns = x * (T)(M_1_PI / 2);
  return turns - rint(turns);
}

T __native_sin(T x) {
  T t = __native_turns(x);
  return t * mad(-t, t, 0.25f) * __native_sin_factor(t * t);
}

T __native_cos(T x) {
  T t = __native_turns(x);
  return mad(t * t, __native_cos_tail(t * t), 1.0f);
}

T __native_sincos(T x, private T *cosine) {
  *cosine = __native_cos(x);
  return __native_sin(x);
}

// Omits the Payne-Hanek reduction, so the result is meaningless for a huge angle.
T __native_tan(T x) {
  U quarters;
  T r = __reduce_angle(x, &quarters);
  return __turned_tan(r, quarters);
}

T __recip(T x) {
  return 1 / x;
}
