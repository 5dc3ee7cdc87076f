// Exponentials and hyperbolic functions.
//
// Each writes its argument as n * ln(2) + r, for an integer n and the least r, gets e^r from a
// polynomial, and scales that by 2^n. Adding EXP_ROUNDER to a number rounds it to n and leaves
// n + 2 * BIAS in the low bits of the sum, so no conversion to an integer is needed.

// x * 2^n. As two factors, 2^n reaches both infinity and the subnormals, with one rounding.
T __scale(T x, T rounded) {
  U first = AS_U(rounded) >> 1;
  U second = AS_U(rounded) - first;
  return x * AS_T(first << FRACTION_BITS) * AS_T(second << FRACTION_BITS);
}

// 2^(n + offset), which must be a normal number.
T __rounded_power(T rounded, int offset) {
  return AS_T((AS_U(rounded) + (U)(offset - BIAS)) << FRACTION_BITS);
}

// x - n * step, for the n that `rounded` gets.
T __exp_reduce(T x, T2 step, T inverse_step, private T *rounded) {
  *rounded = mad(x, inverse_step, EXP_ROUNDER);
  T n = *rounded - EXP_ROUNDER;
  return mad(n, -step.lo, mad(n, -step.hi, x));
}

// e^r - 1, where x = n * ln(2) + r.
T __reduced_expm1(T x, private T *rounded) {
  T r = __exp_reduce(x, __ln2(), (T)M_LOG2E, rounded);
  return mad(r * r, __expm1_tail(r), r);
}

// e^x - 1, where e^x is a normal number. A zero comes out positive.
T __modest_expm1(T x) {
  T rounded;
  T p = __reduced_expm1(x, &rounded);
  T scale = __rounded_power(rounded, 0);
  return mad(scale, p, scale - 1);
}

// factor * e^(hi + lo), for an hi within 2 * BIAS * ln(2) of 0.
T __scaled_exp(T factor, T hi, T lo) {
  T rounded;
  T r = __exp_reduce(hi, __ln2(), (T)M_LOG2E, &rounded) + lo;
  return __scale(factor * mad(r, __exp_slope(r), (T)1), rounded);
}

T __exp(T x) {
  T rounded;
  T r = __exp_reduce(__limit(x, EXP2_LIMIT * (T)M_LN2), __ln2(), (T)M_LOG2E, &rounded);
  return __scale(mad(r, __exp_slope(r), (T)1), rounded);
}

T __exp2(T x) {
  x = __limit(x, EXP2_LIMIT);
  T rounded = x + EXP_ROUNDER;
  T r = x - (rounded - EXP_ROUNDER);
  return __scale(mad(r, __exp2_slope(r), (T)1), rounded);
}

T __exp10(T x) {
  T rounded;
  T r = __exp_reduce(__limit(x, EXP2_LIMIT * (T)(M_LN2 / M_LN10)), __log10_2(), (T)(M_LN10 / M_LN2), &rounded);
  return __scale(mad(r, __exp10_slope(r), (T)1), rounded);
}

T __expm1(T x) {
  T rounded;
  T p = __reduced_expm1(min(max(x, (T)-40), (BIAS + 1.25f) * (T)M_LN2), &rounded);
  // Halved, because 2^n can overflow where the result does not.
  T scale = __rounded_power(rounded, -1);
  T result = 2 * mad(scale, p, scale - 0.5f);
  return fabs(x) < 0x1p-60f ? x : result;
}

// e^a / 2, for an a that is not negative.
T __halved_exp(T a) {
  T rounded;
  T p = __reduced_expm1(min(a, EXP2_LIMIT * (T)M_LN2), &rounded);
  return __scale(mad(p, (T)0.5f, (T)0.5f), rounded);
}

T __cosh(T x) {
  T rising = __halved_exp(fabs(x));
  return rising + 0.25f / rising;
}

T __sinh(T x) {
  T a = fabs(x);
  T z = x * x;
  T rising = __halved_exp(a);
  T near_zero = mad(a * z, __sinh_tail(z), a);
  T further = rising - 0.25f / rising;
  return __flip_sign(a < 1 ? near_zero : further, x);
}

T __tanh(T x) {
  T grown = __modest_expm1(2 * min(fabs(x), (T)20));
  return __flip_sign(grown / (grown + 2), x);
}
