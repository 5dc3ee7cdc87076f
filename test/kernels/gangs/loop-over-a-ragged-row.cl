// Each lane walks its own stretch of memory, in a loop with two exits and several results.
// run: global=50 local=25 in=int[400](i) out=long[50]
// expect: out == (i % 3 == 0 ? 0 : i % 7 > 5 ? -(8 * i + 5) : (i % 7) * 8 * i + (i % 7) * (i % 7 - 1) / 2)
// expect: vectorised
kernel void walk(global const int *in, global long *out) {
  int i = get_global_id(0);
  if (i % 3 == 0) return;
  long sum = 0;
  for (int k = 8 * i; k < 8 * i + i % 7; k++) {
    if ((in[k] & 7) == 5) {
      out[i] = -k;
      return;
    }
    sum += in[k];
  }
  out[i] = sum;
}
