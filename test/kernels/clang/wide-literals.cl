// A wide character is an `int` that holds a code point (C99 §6.4.4.4).
#if L'é' != 0xe9 || L'\xff' < 0 || '\xff' > 0
#error wrong in the preprocessor
#endif
#define L 100
constant int text[] = L"é€" "\x100";

// run: out=int[8]
// expect: out == [97, 0x1f600, 16, 0xe9, 0x20ac, 0x100, 98, 100]
kernel void wide(global int *out) {
  int braced[] = {L"ab"};
  out[0] = L'a';
  out[1] = L'\U0001f600';
  out[2] = sizeof text;
  for (int i = 0; i < 3; i++) out[3 + i] = text[i];
  out[6] = braced[1];
  out[7] = L;
}
