// Declarations that Clang accepts beyond OpenCL C.
enum flags : uchar;
enum flags : uchar { NONE, ALL = 255 };
enum : long { BIG = 1 };
_Static_assert(sizeof(enum flags) == 1 && sizeof(ALL) == 1 && sizeof(BIG) == 8, "");
typedef unsigned wide __attribute__((mode(TI)));
_Static_assert(sizeof(wide) == 16 && (wide)-1 > 0, "");
_Static_assert(sizeof(__INT_LEAST16_TYPE__) == 2 && (__UINT8_TYPE__)-1 == __UINT8_MAX__ && __SIZE_MAX__ == ULONG_MAX, "");
_Static_assert(__FLT_EPSILON__ == FLT_EPSILON && __FLT_DENORM_MIN__ > 0 && __SIZEOF_LONG_LONG__ == sizeof(long long), "");

typedef union { int i; float f; } bits;
constant bits one = (bits)1.0f;
int __attribute__((opencl_constant)) table[] = {5};

float scaled(values, index, by)
  global float *values;
  char index;
  float by;
{
  return values[index] * by;
}

int depth(int n) { return n ? 1 + depth(n / 2) : 0; }
int odd(int n);
int even(int n) { return n == 0 || odd(n - 1); }
int odd(int n) { return n != 0 && even(n - 1); }

struct named { int typeof; };
[[nodiscard, gnu::noinline]] int next([[maybe_unused]] int unused, int typeof) { return typeof + 1; }

// run: out=float[8] x=3
// expect: out == [0x3f800000, 3, 6, 5, 8, 5, 3, 1]
kernel void declarations(__attribute__((address_space(1))) float *out, int x) {
  __attribute__((opencl_global)) float *alias = out;
  alias[0] = one.i;
  out[1] = ((bits)x).i;
  out[2] = scaled(out, 1, 2);
  out[3] = table[0];
  const __auto_type sum = x + 1l;
  out[4] = sizeof sum;
  __auto_type *pointer = &out[5];
  typeof(x) four = sum;
  struct named s = {.typeof = four};
  *pointer = next(0, s.typeof);
  __auto_type copy = (int2)(x, 1);
  out[6] = copy.x;
  out[7] = copy.y;
}
