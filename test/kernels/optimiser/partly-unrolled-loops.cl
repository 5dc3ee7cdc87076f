// Loops that run several trips at a time still run exactly as many, also near the end of a type's range.
// run: global=40 in=int[64](i * i) out=int[120] top=2147483647
// expect: out[0..40] == ((i - 1) * i * (2 * i - 1) / 6 + 0)
// expect: out[40..80] == (Math.floor((i - 40) / 3) + 1)
// expect: out[80..120] == (i - 80)
kernel void trips(global const int *in, global int *out, int top) {
  int i = get_global_id(0), sum = 0, count = 0, last = 0;
  for (int k = 0; k < i; k++) sum += in[k];
  for (uint k = 0; k <= i; k += 3) count += in[1 + (k & 0)];
  for (int k = top - i; k < top; k++) last += in[(k & 0) + 1];
  out[i] = sum;
  out[40 + i] = count;
  out[80 + i] = last;
}
