// A correctly rounded fma where there is no instruction for it.
//
// It uses rounding to odd (Boldo and Melquiond): an inexact sum becomes whichever neighbour has its last bit set. It
// then cannot be mistaken for a tie, so rounding it again to at least two bits fewer gives the same as rounding the
// exact sum once.

// The neighbour of x, which is not 0, on the side that `direction`'s sign gives.
T __step_towards(T x, T direction) {
  return AS_T((AS_I(x) ^ AS_I(direction)) < 0 ? AS_U(x) - 1 : AS_U(x) + 1);
}

T __sum_to_odd(T a, T b) {
  T2 sum = __exact_sum(a, b);
  return fabs(sum.lo) > 0 && (AS_U(sum.hi) & 1) == 0 ? __step_towards(sum.hi, sum.lo) : sum.hi;
}

// For operands of the next narrower type, whose product T holds exactly. The caller rounds the result.
T __fma_of_narrower(T a, T b, T c) {
  return __sum_to_odd(a * b, c);
}

// A double as two halves of 26 bits each; the sign of the second stands for the 53rd bit.
T2 __halves(T x) {
  T spread = x * (0x1p27 + 1);
  T hi = spread - (spread - x);
  return __pair(hi, x - hi);
}

// a * b + c for doubles far from overflow and underflow. hi is correctly rounded; lo has the error's sign.
T2 __fma_in_range(T a, T b, T c) {
  T2 x = __halves(a);
  T2 y = __halves(b);
  T product = a * b;
  T product_error = x.hi * y.hi - product + x.hi * y.lo + x.lo * y.hi + x.lo * y.lo;
  T2 sum = __exact_sum(product, c);
  return __exact_sum(sum.hi, __sum_to_odd(sum.lo, product_error));
}

// Any doubles: scales the product to about 1, and the result back.
__attribute__((noinline)) T __fma_rescaled(T a, T b, T c) {
  if (a == 0 || b == 0 || !(fabs(a) < INFINITY && fabs(b) < INFINITY)) return a * b + c;
  if (!(fabs(c) < INFINITY)) return c;
  if (c == 0) return a * b;
  int a_exponent, b_exponent, c_exponent;
  a = __frexp(a, &a_exponent);
  b = __frexp(b, &b_exponent);
  T c_fraction = __frexp(c, &c_exponent);
  int exponent = a_exponent + b_exponent;
  if (c_exponent - exponent > 60) return c;

  // Far below the product's last bit, only the sign of c matters.
  T2 sum = __fma_in_range(a, b, __ldexp(c_fraction, max(c_exponent - exponent, -200)));
  // A subnormal result is rounded a second time, which goes wrong only from an apparent tie.
  T in_least_units = __ldexp(fabs(sum.hi), exponent + 1074);
  bool is_false_tie = in_least_units - floor(in_least_units) == 0.5 && sum.lo != 0;
  return __ldexp(is_false_tie ? __step_towards(sum.hi, sum.lo) : sum.hi, exponent);
}

T __fma_of_doubles(T a, T b, T c) {
  T size = fabs(a * b);
  bool has_safe_factors = fabs(a) < 0x1p900 && fabs(b) < 0x1p900;
  if (has_safe_factors && size > 0x1p-900 && size < 0x1p900 && fabs(c) < 0x1p900) return __fma_in_range(a, b, c).hi;
  return __fma_rescaled(a, b, c);
}
