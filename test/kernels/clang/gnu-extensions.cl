// Statement expressions, `typeof`, `_Generic`, `ext_vector_type` and the common `__builtin_` forms.
// run: out=int[9] n=4
// expect: out == [5, 5, 2, 6, 4, 29, 1, 101, 3]
#define LARGER(a, b) ({ typeof(a) first = (a), second = (b); first > second ? first : second; })
typedef int quad __attribute__((ext_vector_type(4)));

inline int twice(int x) { return 2 * x; }

kernel void extensions(global int *out, int n) {
  int m = n;
  out[0] = LARGER(++m, 2);
  out[1] = m;
  out[2] = _Generic(1.0f * n, int: 1, float: 2, default: 3);
  quad q = {1, 2, 3, n};
  out[3] = twice(__builtin_shufflevector(q, q + 1, 0, 5).y);
  out[4] = __builtin_expect(n, 0);
  out[5] = __builtin_clz(n);
  out[6] = __builtin_inff() > __builtin_convertvector(q, float4).w;
  out[7] = __func__[0];
  for (;;) out[8] = ({ if (out[8] == 3) break; out[8] + 1; });
  if (n < 0) __builtin_unreachable();
}
