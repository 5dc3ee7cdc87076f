// As in Clang, sizes, cases and initialisers may read constants, vectors included.
// run: out=int[7] n=6
// expect: out == [24, 1, 8, 7, 11, 3, 1]
constant int WIDTH = 3;
constant int4 STEPS = (int4)(1, 2, (int2)(3, 4)) * 2;
constant int LAST = STEPS.w;
constant int TABLE[] = {5, 7, WIDTH > 2 ? 9 : 1 / 0};
constant int SECOND = TABLE[1];
enum colour { RED, GREEN = WIDTH + 7, BLUE };
_Static_assert(BLUE == 11 && sizeof(enum colour) == 4, "enumerators count on");

kernel void constants(global int *out, int n) {
  const int doubled = 2 * WIDTH;
  int scratch[doubled];
  out[0] = sizeof scratch;
  switch (n) {
    case doubled:
      out[1] = 1;
  }
  out[2] = LAST;
  out[3] = SECOND;
  out[4] = BLUE;
  out[5] = sizeof(char[(int)3.9f]);
  out[6] = sizeof(n++) == 4 && n == 6;
}
