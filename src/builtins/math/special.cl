// The error and gamma functions.

// erfc(a) for an a that is not negative, as e^(-a^2) times a ratio of polynomials.
T __erfc_of_positive(T a) {
#if BITS == 32
  a = min(a, 10.25f);
  T factor = __scaled_erfc_float(a);
#else
  a = min(a, 27.5);
  T factor = __scaled_erfc_double(a);
#endif
  T2 exponent = __long_product(-a, a);
  return __scaled_exp(factor, exponent.hi, exponent.lo);
}

T __erfc(T x) {
  T tail = __erfc_of_positive(fabs(x));
  return x < 0 ? 2 - tail : tail;
}

T __erf(T x) {
  T a = fabs(x);
#if BITS == 32
  // One ratio reaches the point where erf rounds to 1.
  T below_one = min(a * __erf_slope(a * a), 1.0f);
  return __flip_sign(a > 3.83f ? 1 : below_one, x);
#else
  // As 1 - e^(-a * rate), it keeps its relative accuracy near 0, and the rate hardly matters near 6.
  a = min(a, 6.0);
  return copysign(__modest_expm1(-a * __erfc_decay_rate(a)), x);
#endif
}

// The gamma functions are for doubles alone. From 1 on they use Stirling's formula with a fitted factor.
// Below 0 they use the reflection gamma(x) * gamma(-x) = -pi / (x * sinpi(x)).
T __tgamma(T x) {
  T near_zero = __gamma_near_two(x) / (1 + x) / x;

  // By 200 the result is infinite, or zero.
  T a = min(fabs(x), (T)200);
  T2 power = __log_of_power(a, a - 0.5);
  T2 exponent = __exact_sum(power.hi, -a);
  T factor = __stirling_factor(1 / a);
  T reflected = M_PI / (a * __sinpi(x) * factor);
  T exponent_lo = __flip_sign(exponent.lo + power.lo, x);
  T further = __scaled_exp(x < 0 ? reflected : factor, __flip_sign(exponent.hi, x), exponent_lo);

  // Programs expect small factorials to be exact.
  T if_whole = x < 0 ? (T)NAN : rint(further);
  further = x == trunc(x) ? if_whole : further;
  return a < 1 ? near_zero : further;
}

T __lgamma_r(T x, private int *sign) {
  T a = fabs(x);
  T log_a = __log(a);
  // The zeros at 1 and 2 are factored out. Below 1, gamma(a) is gamma(1 + a) / a.
  T t = a < 1 ? a : a - 1;
  T near_zeros = mad(t * (t - 1), __lgamma_factor(t), a < 1 ? -log_a : 0);
  T further = mad(a - 0.5, log_a - 1, __log(__stirling_factor(1 / a)) - 0.5);
  T of_positive = a < 4 ? near_zeros : further;

  T sine = __sinpi(x);
  T reflected = -__log(fabs(sine) * M_1_PI) - log_a - of_positive;
  // That product loses the bits of a subnormal x, whose gamma is just 1 / x.
  T result = x < -0x1p-60 ? reflected : of_positive;
  bool is_pole = x <= 0 && x == trunc(x);
  int unless_pole = x < 0 && sine < 0 ? -1 : 1;
  *sign = is_pole || x != x ? 0 : unless_pole;
  return is_pole ? (T)INFINITY : result;
}

T __lgamma(T x) {
  int sign;
  return __lgamma_r(x, &sign);
}
