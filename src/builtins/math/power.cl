// Powers and roots. A power is e^(y * ln x); the exponential turns the product's absolute error into
// a relative one, so the logarithm and the product are carried in two parts.

// y * ln(a).
T2 __log_of_power(T a, T y) {
  T2 logarithm = __long_log(a);
  T2 product = __long_product(y, logarithm.hi);
  return __pair(product.hi, mad(y, logarithm.lo, product.lo));
}

// The same for a y in two parts.
T2 __log_of_long_power(T a, T2 y) {
  T2 product = __log_of_power(a, y.hi);
  return __pair(product.hi, mad(product.hi, y.lo / y.hi, product.lo));
}

// e^x. Where that is 0, infinite or NaN, lo may be anything.
T __long_exp(T2 x) {
  T hi = __limit(x.hi, EXP2_LIMIT * (T)M_LN2);
  return __scaled_exp(1, hi, hi == x.hi ? x.lo : 0);
}

T __powr(T x, T y) {
  return __long_exp(__log_of_power(x, y));
}

// x^y from |x|^y.
T __signed_power(T magnitude, T x, T y) {
  T result = magnitude;
  if (__unlikely(!(x > 0 && magnitude == magnitude))) {
    bool is_whole = trunc(y) == y;
    bool is_odd = is_whole && trunc(y * 0.5f) != y * 0.5f;
    result = __flip_sign(y == 0 || fabs(x) == 1 ? 1 : magnitude, is_odd ? x : 0);
    result = x < 0 && x > -INFINITY && !is_whole ? (T)NAN : result;
  }
  return result;
}

// Most calls have a constant y of 2 or 3, and constant folding then removes the general case.
T __pow(T x, T y) {
  if (y == 2 || y == 3) return x * x * (y == 2 ? 1 : x);
  return __signed_power(__powr(fabs(x), y), x, y);
}

T __pown(T x, int n) {
  if (n == 2 || n == 3) return x * x * (n == 2 ? 1 : x);
#if BITS == 32
  T2 product = __log_of_long_power(fabs(x), __ordered_sum((T)(n & ~255), (T)(n & 255)));
#else
  T2 product = __log_of_power(fabs(x), (T)n);
#endif
  T result = __flip_sign(__long_exp(product), n & 1 ? x : 0);
  return n == 0 ? 1 : result;
}

T __rootn(T x, int n) {
  T inverse = 1 / (T)n;
  T2 y = __pair(inverse, __residual(1, inverse, (T)n) * inverse);
  T result = __flip_sign(__long_exp(__log_of_long_power(fabs(x), y)), n & 1 ? x : 0);
  return n == 0 || (x < 0 && !(n & 1)) ? (T)NAN : result;
}

// One step of Newton's method, which doubles the number of correct digits.
T __refine_cbrt(T root, T cube) {
  T square = root * root;
  return root - mad(square, root, -cube) / (3 * square);
}

// With |x| = m * 2^(3n + k) for k of -1, 0 or 1, finds the root of m * 2^k and scales it by 2^n.
T __cbrt(T x) {
  T e;
  T m = __split_near_one(fabs(x), &e);
  T rounded = mad(e, (T)(1.0 / 3), EXP_ROUNDER);
  T k = mad(rounded - EXP_ROUNDER, (T)-3, e);
  T cube = m * __rounded_power(k + EXP_ROUNDER, 0);
  T root = __refine_cbrt(__cbrt_estimate(m) * __cbrt_of_step(k), cube);
#if BITS == 64
  root = __refine_cbrt(root, cube);
#endif
  T result = __flip_sign(root * __rounded_power(rounded, 0), x);
  return fabs(e) < INFINITY ? result : x;
}

T __rsqrt(T x) {
  return 1 / sqrt(x);
}

T __hypot(T x, T y) {
  T result = length((T2)(x, y));
  return fabs(x) == INFINITY || fabs(y) == INFINITY ? (T)INFINITY : result;
}
