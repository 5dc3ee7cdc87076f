// Less common built-ins, and a weak alias.
_Static_assert(__builtin_strcmp("ab", "ac") < 0 && __builtin_strncmp("ab", "ac", 1) == 0 && __builtin_LINE() == 2, "");
_Static_assert(__builtin_memcmp("a\0b", "a\0a", 3) > 0 && __builtin_isnan(__builtin_nansf("")), "");
#if !__has_warning("-Wformat") || __has_warning("-Wno-such-thing")
#error __has_warning is wrong
#endif

int scale(int x) __attribute__((weak, alias("twice")));
int twice(int x) { return 2 * x; }

// run: out=int[8] flags=uchar[4]{0, 0, 7, 0} bytes=char[4]{1, 2, 3, 4} x=2.5
// expect: out == [5, 3, 2, 0x40200000, 2, 0, 1, 2]
// expect: flags == [0, 1, 0, 0]
// expect: bytes == [1, 1, 2, 2]
kernel void rarer(global int *out, global uchar *flags, global char *bytes, float x) {
  out[0] = scale(2);
  __asm__ volatile("# a comment\n\t/* another */" ::: "memory");
  __sync_fetch_and_add_4(out, 1);
  out[1] = __builtin_lroundf(x);
  out[2] = __builtin_lrint(x);
  out[3] = __builtin_bit_cast(int, x);
  out[4] = __builtin_elementwise_floor((float2)x).y;
  out[5] = __atomic_test_and_set(flags + 1, __ATOMIC_ACQUIRE);
  out[6] = __atomic_test_and_set(flags + 2, __ATOMIC_ACQUIRE);
  __atomic_clear(flags + 2, __ATOMIC_RELEASE);
  __builtin_bcopy(bytes, bytes + 1, 2);
  out[7] = (global char *)__builtin_mempcpy(bytes + 3, bytes + 2, 1) - (bytes + 2);
}
