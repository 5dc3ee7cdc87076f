// Logarithms and inverse hyperbolic functions.
//
// With x = (1 + f) * 2^e and s = f / (2 + f), ln(x) is e * ln(2) + 2 atanh(s). The series of atanh
// has only odd powers and |s| < 0.172, so one division saves more than half of the terms.

// f - ln(1 + f). As 2s is f - s * f, the rounding of s touches only this small part of the result.
T __log_shortfall(T f) {
  T s = f / (2 + f);
  T z = s * s;
  return s * mad(-z, __log_tail(z), f);
}

// ln(1 + f), where x = (1 + f) * 2^e.
T __log_of_fraction(T x, private T *e) {
  T f = __split_near_one(x, e) - 1;
  T s = f / (2 + f);
  T z = s * s;
  return mad(s, mad(z, __log_tail(z), -f), f);
}

T __log(T x) {
  T e;
  T fraction = __log_of_fraction(x, &e);
  return mad(e, (T)M_LN2, fraction);
}

T __log2(T x) {
  T e;
  T fraction = __log_of_fraction(x, &e);
  return mad(fraction, (T)M_LOG2E, e);
}

T __log10(T x) {
  T e;
  T f = __split_near_one(x, &e) - 1;
  T2 step = __log10_2();
  T small_terms = mad(__log_shortfall(f), -(T)M_LOG10E, e * step.lo);
  return mad(e, step.hi, mad(f, (T)M_LOG10E, small_terms));
}

// ln(1 + x) + doublings * ln(2).
T __doubled_log1p(T x, T doublings) {
  T sum = 1 + x;
  T e;
  T f = __split_near_one(sum, &e) - 1;
  e += doublings;
  // The rounding error of the sum, times the logarithm's derivative.
  T dropped = (x - (sum - 1)) / sum;
  T2 step = __ln2();
  T small_terms = mad(e, step.lo, dropped == dropped ? dropped : 0) - __log_shortfall(f);
  return mad(e, step.hi, f + small_terms);
}

T __log1p(T x) {
  T result = __doubled_log1p(x, 0);
  return x == 0 ? x : result;
}

// From 2^60 on, a + sqrt(a^2 + 1) is 2a in either type, and the square is about to overflow in float.
T __asinh(T x) {
  T a = fabs(x);
  bool is_huge = a > 0x1p60f;
  T excess = a + a * a / (1 + sqrt(mad(a, a, (T)1)));
  return __flip_sign(__doubled_log1p(is_huge ? a : excess, is_huge ? (T)1 : (T)0), x);
}

T __acosh(T x) {
  bool is_huge = x > 0x1p60f;
  T t = x < 1 ? (T)NAN : x - 1;
  T excess = t + sqrt(mad(t, t, t + t));
  return __doubled_log1p(is_huge ? x : excess, is_huge ? (T)1 : (T)0);
}

T __atanh(T x) {
  T a = fabs(x);
  // Beyond 1 the ratio is below -2, which gives NaN.
  return __flip_sign(0.5f * __doubled_log1p((a + a) / (1 - a), 0), x);
}

// ln(x), with about ten bits to spare. Where the logarithm is not finite, only hi has meaning.
T2 __long_log(T x) {
  T e;
  T f = __split_near_one(x, &e) - 1;
  T inverse = 1 / (2 + f);
  T s = f * inverse;
  T s_error = __residual(f - (s + s), s, f) * inverse;
  T z = s * s;
  // The slope of 2 atanh(s) is 2 / (1 - z).
  T from_error = s_error * mad(z, mad(z, (T)2, (T)2), (T)2);
#if BITS == 32
  T2 fraction = __ordered_sum(s + s, mad(s * z, __log_tail(z), from_error));
#else
  // A double's exponent goes eight times as far, so the term 2s^3 / 3 needs two parts as well.
  T2 cube = __long_product(z, s);
  T cube_error = mad(__long_product(s, s).lo, s, cube.lo);
  T term = cube.hi * (2.0 / 3);
  T term_error = mad(2.0, cube_error, 2 * (cube.hi - term) - term) * (1.0 / 3);
  T2 leading = __ordered_sum(s + s, term);
  T rest = mad(cube.hi * z, __log_far_tail(z), leading.lo + from_error + term_error);
  T2 fraction = __ordered_sum(leading.hi, rest);
#endif
  T2 step = __ln2();
  T2 sum = __ordered_sum(e * step.hi, fraction.hi);
  return __pair(sum.hi, mad(e, step.lo, sum.lo + fraction.lo));
}
