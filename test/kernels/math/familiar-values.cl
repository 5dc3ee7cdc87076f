// The limits would allow these to be a little off, but programs truncate them or compare them.
// run: out=double[9] x=2
// expect: out == [1024, 8, 3, 3, 5, 120, 4, -8, 1]
kernel void familiar_values(global double *out, float x) {
  out[0] = pow(x, 10);
  out[1] = exp2(x + 1);
  out[2] = log2(4 * x);
  out[3] = cbrt(25 + x);
  out[4] = hypot(x + 1, x + 2);
  out[5] = tgamma(x + 4.0);
  out[6] = pow(-x, 2);
  out[7] = pown(-x, 3);
  out[8] = sin(M_PI_F / x);
}
