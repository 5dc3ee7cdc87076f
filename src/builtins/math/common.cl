// The common functions that are more than a comparison.

T __degrees(T angle) {
  return angle * (T)(180 / M_PI);
}

T __radians(T angle) {
  return angle * (T)(M_PI / 180);
}

T __mix(T x, T y, T share) {
  return mad(y - x, share, x);
}

T __step(T edge, T x) {
  return x < edge ? (T)0 : (T)1;
}

T __smoothstep(T low, T high, T x) {
  T t = clamp((x - low) / (high - low), (T)0, (T)1);
  return t * t * mad(t, (T)-2, (T)3);
}

T __sign(T x) {
  T unless_nan = x == 0 ? x : copysign((T)1, x);
  return x == x ? unless_nan : 0;
}
