// A uniform `return` must not strand the lanes that broke out of the loop earlier.
// run: global=64 local=64 out=int[64] stop=5
// expect: out == (i % 8 <= 5 ? i % 8 + 1 : -1)
// expect: vectorised
kernel void leave(global int *out, int stop) {
  int i = get_global_id(0), k = 0;
  out[i] = -1;
  for (;; k++) {
    if (k == (i & 7)) break;
    if (k == stop) return;
  }
  out[i] = k + 1;
}
