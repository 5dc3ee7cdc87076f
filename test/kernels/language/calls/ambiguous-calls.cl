// A call that Clang finds ambiguous is accepted when an overload takes every argument unchanged.
// So is a constant that outranks a vector's elements, when it converts exactly.
// run: out=double[14] x=2 n=-3 u=5 big=16777217
// expect: out == [4, 8, 1, 2, -3, 5, 0, 16777217, 16777217, 0.1, 160, 1, 201, 1.4142135623730951]
kernel void ambiguous(global double *out, float x, int n, uint u, int big) {
  const int shift = 5;
  out[0] = sizeof(pow(x, 2.0));
  out[1] = sizeof(pow(x, 0.1));
  out[2] = clamp(x, 0, 1.0);
  out[3] = max(n, x);
  out[4] = min(u, n);
  out[5] = max(n, u);
  out[6] = clamp(n, 0, u);
  out[7] = fabs(big);
  out[8] = max(big, x);
  out[9] = fmin(x, 0.1);
  out[10] = rotate(u, shift);
  out[11] = ((float2)(x) * 0.5).y;
  out[12] = ((uchar2)(200) + 1).x;
  out[13] = sqrt(2);
}
