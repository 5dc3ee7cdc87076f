// `long long` and `__int128` have 128 bits. Results are written as two words, the low one first.
_Static_assert(sizeof(long long) == 16 && _Alignof(__int128) == 16 && sizeof(1ull) == 16, "");
_Static_assert(sizeof(9223372036854775808) == 16 && sizeof(0xffffffffffffffff) == 8, "");
_Static_assert((1ll << 100) / (1ll << 98) == 4 && -1ll >> 127 == -1 && -1ll < 1ul, "");
#if 1 << 64 == 0 || 0xffffffffffffffff + 1 == 0
#error the preprocessor is too narrow
#endif

typedef struct { char tag; __int128 value; } boxed;
constant boxed table[] = {{1, -2}, {2, 0x30000000000000004}};

__attribute__((noinline)) unsigned long long square(unsigned long long x) { return x * x; }

// run: kernel=storage out=long[12] in=long[]{-1, 1} byValue=long[]{7, 9}
// expect: out == [-2, -1, 4, 3, 32, 0, 0, 2, 1, -2, 7, 9]
kernel void storage(global long long *out, global __int128_t *in, long long byValue) {
  for (long long i = 0; i < 2; i++) out[i] = table[i].value;
  out[2] = sizeof(boxed);
  out[3] = ++*in;
  out[4] = square(0xfffffffffffffffful);
  out[5] = byValue;
}

// run: kernel=control global=5 out=int[5] in=long[]{0, 0, 0, 1, -1, -1, 5, 1, 1, 0}
// expect: out == [100, 1, 2, 1, 3]
kernel void control(global int *out, global const long long *in) {
  long long x = in[get_global_id(0)];
  int kind;
  switch (x) {
    case 1ll << 64 ... (1ll << 64) + 5: kind = 1; break;
    case -1: kind = 2; break;
    default: kind = 3;
  }
  out[get_global_id(0)] = !x ? 100 : kind;
}

// run: kernel=print x=-3
// expect: output == "-55340232221128654848 30000000000000000 7\n"
kernel void print(long x) {
  long long wide = (long long)x * (1ll << 64);
  printf("%lld %llx %llu\n", wide, -wide, 7ull);
}
