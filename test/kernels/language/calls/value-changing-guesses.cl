// Where a choice of overload, or a scalar's conversion to a vector's elements, could change a value, it is an error.
__attribute__((overloadable)) int which(int x) { return 1; }
__attribute__((overloadable)) int which(uint x) { return 2; }

kernel void guesses(global double *out, float x, int n, uint u, uchar c, long l) {
  out[0] = abs(-1.5f); // error: call to 'abs' is ambiguous
  out[1] = abs(x); // error: ambiguous
  out[2] = min(n, get_global_size(0)); // error: ambiguous
  out[3] = max(l, x); // error: ambiguous
  out[4] = sqrt(l); // error: ambiguous
  out[5] = rotate(c, 1); // error: ambiguous
  out[6] = add_sat(n, u); // error: ambiguous
  out[7] = any(u); // error: ambiguous
  out[8] = which(1l); // error: ambiguous
  out[9] = ((uchar4)200 / 256).x; // error: greater rank
  out[10] = ((uchar4)100 < -1).x; // error: greater rank
  out[11] = ((float4)x * 0.1).x; // error: greater rank
  out[12] = ((int4)n * 0.5f).x; // error: greater rank
  out[13] = (n ? (int2)n : 0x80000000).x; // error: greater rank
}
