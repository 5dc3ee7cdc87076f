// A failed exchange writes what it found to `expected`, and floats compare by their bits.
// options: -cl-std=CL3.0
// run: kernel=sum global=64 local=16 total=double[1]
// expect: total == [1008]
// run: kernel=bits value=float[]{-0.0} out=float[3]
// expect: out == [0, -0.0, 1]
// expect: value == [5]
kernel void sum(global atomic_double *total) {
  double seen = atomic_load_explicit(total, memory_order_relaxed);
  while (!atomic_compare_exchange_weak_explicit(total, &seen, seen + 0.5 * get_global_id(0), memory_order_acq_rel,
                                                memory_order_relaxed, memory_scope_device)) {
  }
}

kernel void bits(global atomic_float *value, global float *out) {
  float expected = 0.0f;
  out[0] = atomic_compare_exchange_strong(value, &expected, 4.0f);
  out[1] = expected;
  out[2] = atomic_compare_exchange_strong(value, &expected, 5.0f);
}
