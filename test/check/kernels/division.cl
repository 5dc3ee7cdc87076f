// Integer division has no result for a zero divisor, or for the lowest value over -1.
// run: kernel=divide out=int[4] wide=long[1] zero=0 lowest=-2147483648
kernel void divide(global int *out, global long *wide, int zero, int lowest) {
  out[0] = 7 % zero; // finding: integer-division
  out[1] = lowest / (zero - 1); // finding: integer-division
  out[2] = ((int2)(4, 4) / (int2)(2, zero)).x; // finding: integer-division
  out[3] = (uint)lowest / (uint)(zero - 1) + (zero ? 1 / zero : 0) + (1.0f / zero > 0);
  *wide = (long)lowest / (zero - 1) + (lowest - 1);
}

// run: kernel=of_constants out=int[2]
// expect: out == [-6, _]
kernel void of_constants(global int *out) {
  int sized[-2 / -1] = {6 / -1};
  out[0] = sized[0];
  out[1] = INT_MIN / -1; // finding: integer-division
}
