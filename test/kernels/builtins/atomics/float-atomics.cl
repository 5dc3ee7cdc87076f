// cl_ext_float_atomics. The sums are of small integers, and so exact in any order.
// options: -cl-std=CL3.1
// run: global=256 local=64 floats=float[3]{0, 1000, nan} doubles=double[1] olds=int[256]
// expect: floats == [32640, 0, 255]
// expect: doubles == [-1099511627776]
// expect: olds == (4)
#if __OPENCL_C_VERSION__ != CL_VERSION_3_1 || !__opencl_c_ext_fp32_global_atomic_add || !cl_ext_float_atomics
#error a macro is missing
#endif
kernel void floats(global atomic_float *floats, global atomic_double *doubles, global int *olds) {
  local atomic_float count;
  if (get_local_id(0) == 0) atomic_init(&count, 0);
  barrier(CLK_LOCAL_MEM_FENCE);
  float id = get_global_id(0);
  atomic_fetch_add(floats, id);
  atomic_fetch_min_explicit(floats + 1, id, memory_order_relaxed);
  atomic_fetch_max_explicit(floats + 2, id, memory_order_relaxed, memory_scope_device);
  atomic_fetch_sub(doubles, 0x1p32);
  // Each work-item of a group finds a different count.
  atomic_inc(olds + 4 * (int)atomic_fetch_add(&count, 1) + get_group_id(0));
  atomic_add(olds + get_global_id(0), 3);
}
