// Arc sine, cosine and tangent. Each takes the size of a radian and of a right angle in the unit that
// is wanted, so that the functions that count in half turns get their right angles exactly.

// asin(a) up to 1/2. Beyond that, where the series is slow, asin(sqrt((1 - a) / 2)), which is acos(a) / 2.
T __folded_asin(T a) {
  T z = a > 0.5f ? mad(a, (T)-0.5f, (T)0.5f) : a * a;
  T root = sqrt(z);
  T r = a > 0.5f ? root : a;
  return mad(r * z, __asin_tail(z), r);
}

T __asin_in(T x, T radian, T right_angle) {
  T angle = __folded_asin(fabs(x)) * radian;
  T unfolded = mad(angle, (T)-2, right_angle);
  return __flip_sign(fabs(x) > 0.5f ? unfolded : angle, x);
}

T __acos_in(T x, T radian, T right_angle) {
  T angle = __flip_sign(__folded_asin(fabs(x)) * radian, x);
  T unfolded = mad(angle, (T)2, x < 0 ? 2 * right_angle : 0);
  return fabs(x) > 0.5f ? unfolded : right_angle - angle;
}

// atan(t), for t in [0, 1].
T __atan_to_one(T t) {
  T z = t * t;
  return mad(t * z, __atan_tail(z), t);
}

T __atan_in(T x, T radian, T right_angle) {
  T a = fabs(x);
  T angle = __atan_to_one(min(a, 1 / a)) * radian;
  return __flip_sign(a > 1 ? right_angle - angle : angle, x);
}

T __atan2_in(T y, T x, T radian, T right_angle) {
  T rise = fabs(y);
  T run = fabs(x);
  bool is_steep = rise > run;
  T angle = __atan_to_one((is_steep ? run : rise) / (is_steep ? rise : run)) * radian;
  // Two zeros and two infinities have no ratio.
  T if_equal = rise == 0 ? 0 : right_angle / 2;
  angle = rise == run ? if_equal : angle;
  angle = is_steep ? right_angle - angle : angle;
  return __flip_sign(AS_I(x) < 0 ? 2 * right_angle - angle : angle, y);
}

T __asin(T x) {
  return __asin_in(x, 1, (T)M_PI_2);
}

T __asinpi(T x) {
  return __asin_in(x, (T)M_1_PI, 0.5f);
}

T __acos(T x) {
  return __acos_in(x, 1, (T)M_PI_2);
}

T __acospi(T x) {
  return __acos_in(x, (T)M_1_PI, 0.5f);
}

T __atan(T x) {
  return __atan_in(x, 1, (T)M_PI_2);
}

T __atanpi(T x) {
  return __atan_in(x, (T)M_1_PI, 0.5f);
}

T __atan2(T y, T x) {
  return __atan2_in(y, x, 1, (T)M_PI_2);
}

T __atan2pi(T y, T x) {
  return __atan2_in(y, x, (T)M_1_PI, 0.5f);
}
