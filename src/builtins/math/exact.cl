// The functions whose results are exact: rounding, exponents, neighbours and remainders.

T __round(T x) {
  // Adding a full half would carry the number just below a half up to 1.
  return trunc(x + copysign(BELOW_ONE / 2, x));
}

T __fract(T x, private T *whole) {
  *whole = floor(x);
  T fraction = min(x - *whole, BELOW_ONE);
  return x == 0 || fabs(x) == INFINITY ? copysign((T)0, x) : fraction;
}

T __modf(T x, private T *whole) {
  *whole = trunc(x);
  return copysign(fabs(x) == INFINITY ? 0 : x - *whole, x);
}

T __fdim(T x, T y) {
  return x <= y ? 0 : x - y;
}

T __maxmag(T x, T y) {
  T unless_x = fabs(y) > fabs(x) ? y : fmax(x, y);
  return fabs(x) > fabs(y) ? x : unless_x;
}

T __minmag(T x, T y) {
  T unless_x = fabs(y) < fabs(x) ? y : fmin(x, y);
  return fabs(x) < fabs(y) ? x : unless_x;
}

T __frexp(T x, private int *exponent) {
  bool is_subnormal = fabs(x) < MIN_NORMAL;
  bool is_ordinary = x != 0 && fabs(x) < INFINITY;
  U bits = AS_U(is_subnormal ? x * 0x1p64f : x);
  U field = bits & AS_U((T)INFINITY);
  *exponent = is_ordinary ? (int)(field >> FRACTION_BITS) - (is_subnormal ? BIAS + 63 : BIAS - 1) : 0;
  return is_ordinary ? AS_T((bits ^ field) | AS_U((T)0.5f)) : x;
}

int __ilogb(T x) {
  int exponent;
  __frexp(x, &exponent);
  int unless_finite = x != x ? FP_ILOGBNAN : INT_MAX;
  int if_finite = x == 0 ? FP_ILOGB0 : exponent - 1;
  return fabs(x) < INFINITY ? if_finite : unless_finite;
}

T __logb(T x) {
  int exponent;
  __frexp(x, &exponent);
  T if_finite = x == 0 ? -(T)INFINITY : (T)(exponent - 1);
  return fabs(x) < INFINITY ? if_finite : fabs(x);
}

// Three factors span every useful k. The largest step comes last: a product that was rounded earlier,
// by being subnormal, then goes to zero, and nothing is rounded twice.
T __ldexp(T x, int k) {
  int last = clamp(k, 1 - BIAS, BIAS);
  int middle = clamp(k - last, 1 - BIAS, BIAS);
  int first = clamp(k - last - middle, 1 - BIAS, BIAS);
  return x * __power_of_two(first) * __power_of_two(middle) * __power_of_two(last);
}

// T may also be half.
T __nextafter(T x, T y) {
  U stepped = (x < y) == (x > 0) ? AS_U(x) + 1 : AS_U(x) - 1;
  U from_zero = (AS_U(y) & SIGN_BIT) | 1;
  T next = AS_T((U)(x == 0 ? from_zero : stepped));
  T unless_apart = x != x ? x : y;
  return x < y || x > y ? next : unless_apart;
}

// T may also be half.
T __nan(U code) {
  return AS_T((U)(code | AS_U((T)NAN)));
}

// Quotients below 2 to this power are short enough for __divide_exactly.
int __short_quotient_bits(void) {
  return __CLEAT_FMA__ ? FRACTION_BITS - 1 : FRACTION_BITS / 2;
}

// The exact remainder of a / b, where neither is negative and the quotient is short.
T __divide_exactly(T a, T b, private T *quotient) {
  // The division can round up to the next integer, but never down past one.
  T estimate = trunc(a / b);
  T rest = estimate == 0 ? a : __residual(a, estimate, b);
  *quotient = rest < 0 ? estimate - 1 : estimate;
  return rest < 0 ? rest + b : rest;
}

// Long division: takes multiples of 128 b from a, until the quotient is short. Its last seven bits stay.
__attribute__((noinline)) T __shorten_quotient(T a, T b) {
  if (b == 0 || a == INFINITY) return NAN;
  int bits = __short_quotient_bits();
  while (a >= b * __power_of_two(bits)) {
    T quotient;
    a = __divide_exactly(a, __ldexp(b, max(__ilogb(a) - __ilogb(b) - bits + 1, 7)), &quotient);
  }
  return a;
}

// The exact remainder of a / b, where neither is negative, and at least seven bits of the quotient.
T __long_divide(T a, T b, private T *quotient) {
  if (a >= b * __power_of_two(__short_quotient_bits())) a = __shorten_quotient(a, b);
  return __divide_exactly(a, b, quotient);
}

T __fmod(T x, T y) {
  T quotient;
  return copysign(__long_divide(fabs(x), fabs(y), &quotient), x);
}

T __remquo(T x, T y, private int *low_bits) {
  T b = fabs(y);
  T quotient;
  T rest = __long_divide(fabs(x), b, &quotient);
  int count = (int)AS_U(quotient + ROUNDER) & 127;
  bool rounds_up = rest + rest > b || (rest + rest == b && (count & 1));
  count = rest == rest ? (count + rounds_up) & 127 : 0;
  *low_bits = (AS_I(x) ^ AS_I(y)) < 0 ? -count : count;
  return __flip_sign(rounds_up ? rest - b : rest, x);
}

T __remainder(T x, T y) {
  int low_bits;
  return __remquo(x, y, &low_bits);
}
