// Local labels, C23's attributes, and `asm` with no instructions.
#define FIRST_ABOVE(limit) ({ \
  __label__ found; \
  int i = 0; \
  for (;; i++) if (i * i > limit) goto found; \
  found: i; \
})
__asm__("");

// run: out=int[5] x=1
// expect: out == [46, 11, 2, 7, 3]
kernel void statements(global int *out, int x) {
  out[0] = 10 * FIRST_ABOVE(10) + FIRST_ABOVE(30);
  int total = 0;
  switch (x) {
    case 1: total += 1; [[fallthrough]];
    case 2: total += 10; [[clang::fallthrough]];
    default: goto found;
  }
  total = -1;
found:
  out[1] = total;
  int tied, asm = 3;
  __asm__ __volatile__("" : "+r"(x), [result] "=r"(tied) : "[result]"(7), "r"(x++) : "memory", "cc");
  out[2] = x;
  out[3] = tied;
  out[4] = asm;
}
