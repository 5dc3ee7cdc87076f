// Small integers are promoted before arithmetic, and mixed signs go unsigned (C99 §6.3.1).
// run: out=long[12] c=-3 u=200 n=-7 big=4000000000
// expect: out == [197, 400, 144, 0, 1, -2, -1, 3999999993, -28000000000, -201, 1, 1]
kernel void conversions(global long *out, char c, uchar u, int n, uint big) {
  out[0] = c + u;
  out[1] = u << 1;
  uchar wrapped = u;
  wrapped += u;
  out[2] = wrapped;
  out[3] = n < big;
  out[4] = n < (long)big;
  out[5] = n / 3;
  out[6] = n % 3;
  out[7] = n + big;
  out[8] = n * (long)big;
  out[9] = ~u;
  bool truth = u & 0x40;
  out[10] = truth;
  truth += 255;
  out[11] = truth;
}
