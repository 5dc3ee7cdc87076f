// Calls that Clang finds ambiguous take the overload that loses least.
// run: out=float[6] x=2 n=-3 u=5
// expect: out == [4, 4, 1, 2, 5, 1] within 1e-5
kernel void lenient(global float *out, float x, int n, uint u) {
  out[0] = sizeof(pow(x, 2.0));
  out[1] = sqrt(16);
  out[2] = clamp(x, 0, 1.0);
  out[3] = max(n, x);
  out[4] = min(u, n);
  out[5] = ((float2)(x) * 0.5).y;
}
