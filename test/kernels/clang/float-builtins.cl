// C's math functions have the types that their suffixes name, and the exact ones are constant expressions.
constant float table[] = {
  __builtin_fabsf(-2.5f), __builtin_copysignf(3, -0.0f), __builtin_fmaxf(NAN, 1), __builtin_fmin(2, 7), floor(-1.5f),
  __builtin_isnan(NAN), __builtin_isinf(1.0f), __builtin_isnormal(1e-40f), __builtin_signbit(-0.0), __builtin_strlen("four"),
};
_Static_assert(sizeof(__builtin_sqrt(2.0f)) == 8 && sizeof(__builtin_sqrtf(2)) == 4, "");
_Static_assert(sizeof(_Float16) == 2 && sizeof(1.5f16) == 2 && sizeof(__builtin_fabsf16(1)) == 2, "");
#if !__has_builtin(__builtin_fabsf) || !__has_builtin(__builtin_bswap32) || !__has_builtin(__sync_swap)
#error a built-in is not reported
#elif __has_builtin(__builtin_amdgcn_ds_bpermute) || __has_builtin(__ballot)
#error a missing built-in is reported
#endif

// run: out=float[15] x=6
// expect: out == [2.5, -3, 1, 2, -2, 1, 0, 0, 1, 4, 0.75, 3, 24, 2, 9]
kernel void floats(global float *out, float x) {
  int exponent;
  for (int i = 0; i < 10; i++) out[i] = table[i];
  out[10] = __builtin_frexpf(x, &exponent);
  out[11] = exponent;
  out[12] = __builtin_scalbnf(x, 2);
  out[13] = __builtin_nearbyintf(x - 3.5f);
  _Float16 small = x;
  __builtin_nontemporal_store(small * 1.5f16, &out[14]);
}
