// Vector literals join scalars and vectors, and one scalar fills every lane (OpenCL C §6.3.6).
// run: out=int[28] n=5
// expect: out == [5, 5, 5, 5, 1, 5, 6, 2, 6, 5, 5, 6, 1, 2, 5, 0, -1, -1, -1, -1, 2, 2, 2, 2, 7, 7, 7, 7]
kernel void literals(global int4 *out, int n) {
  int2 pair = (int2)(n, n + 1);
  out[0] = (int4)(n);
  out[1] = (int4)(1, pair, 2.5f);
  out[2] = (int4)(pair, pair).yxzw;
  int4 braced = {1, 2, n};
  out[3] = braced;
  out[4] = (int4)(bool)n;
  out[5] = (int4)(float)(n / 2.0f);
  out[6] = 7;
}
