// An inactive lane neither stores nor counts, and its wild address does no harm.
// run: global=32x4 local=8x4 in=int[128](i % 3 ? i : -1 << 28) out=int[128](7) hits=int[1] rows=int[4]
// expect: out == (i % 3 ? i : 7)
// expect: hits == [85]
// expect: rows == [0, 1, 0, 1]
kernel void guarded(global const int *in, global int *out, global int *hits, global int *rows) {
  int i = get_global_id(1) * 32 + get_global_id(0);
  if (in[i] >= 0) {
    out[in[i]] = in[in[i]];
    atomic_inc(hits);
    if (get_global_id(1) & 1) rows[get_global_id(1)] = 1;
  }
}
