// The geometric functions. Here T is a vector of up to four elements, of type S.

S __dot(T p, T q) {
#if LANES == 1
  return p * q;
#else
  S sum = mad(p.y, q.y, p.x * q.x);
#if LANES >= 3
  sum = mad(p.z, q.z, sum);
#endif
#if LANES == 4
  sum = mad(p.w, q.w, sum);
#endif
  return sum;
#endif
}

// Not fused, so that parallel vectors give exactly 0.
T __cross(T p, T q) {
#if LANES == 3
  return p.yzx * q.zxy - p.zxy * q.yzx;
#else
  return (T)(cross(p.xyz, q.xyz), (S)0);
#endif
}

// Whether a sum of squares has neither overflowed nor lost precision to underflow.
bool __is_safe_sum(S sum) {
  return sum >= MIN_NORMAL * 0x1p26f && sum < INFINITY;
}

// A power of two that scales the elements so that their squares neither overflow nor underflow.
S __rescue_factor(S sum) {
#if BITS == 32
  return sum < 1 ? 0x1p100f : 0x1p-66f;
#else
  return sum < 1 ? 0x1p600 : 0x1p-514;
#endif
}

S __length(T p) {
#if LANES == 1
  return fabs(p);
#else
  S sum = __dot(p, p);
  S length = sqrt(sum);
  if (__unlikely(!__is_safe_sum(sum))) {
    S factor = __rescue_factor(sum);
    length = sqrt(__dot(p * factor, p * factor)) / factor;
  }
  return length;
#endif
}

S __distance(T p, T q) {
  return __length(p - q);
}

T __normalize(T p) {
  S sum = __dot(p, p);
  if (__unlikely(!__is_safe_sum(sum))) {
    p *= __rescue_factor(sum);
    // Infinite elements count as 1, and the others then as 0.
    if (__dot(p, p) == INFINITY) p = copysign(fabs(p) == (S)INFINITY ? (T)1 : (T)0, p);
    sum = __dot(p, p);
    sum = sum == 0 ? 1 : sum;
  }
  return p * rsqrt(sum);
}

S __fast_length(T p) {
  return sqrt(__dot(p, p));
}

S __fast_distance(T p, T q) {
  return __fast_length(p - q);
}

T __fast_normalize(T p) {
  S sum = __dot(p, p);
  return p * rsqrt(sum == 0 ? 1 : sum);
}
