// A noinline function runs once for each active work-item, with uniform, strided and varying arguments.
// run: global=64 in=long[64](i * i) out=long[64] calls=int[1]
// expect: out == (i % 3 ? 0 : i * i + 1000 * i)
// expect: calls == [22]
// expect: vectorised
__attribute__((noinline)) long combine(long value, int index, global int *calls) {
  atomic_inc(calls);
  return value + 1000 * index;
}

kernel void call_some(global const long *in, global long *out, global int *calls) {
  int i = get_global_id(0);
  if (i % 3 == 0) out[i] = combine(in[i], i, calls);
}
