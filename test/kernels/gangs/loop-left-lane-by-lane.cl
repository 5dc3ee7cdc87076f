// A counter is uniform inside a loop, but each lane carries out the value that it left with.
// run: global=70 local=35 out=int[70]
// expect: out == (i % 9 * 100 + (i % 9) * (i % 9 - 1) / 2)
// expect: vectorised
kernel void count(global int *out) {
  int i = get_global_id(0), sum = 0, k;
  for (k = 0; k < i % 9; k++) sum += k;
  out[i] = k * 100 + sum;
}
