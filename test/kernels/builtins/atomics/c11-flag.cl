// One work-item of each group finds a flag clear. Orders need not be constants, nor pointers in a named space.
// options: -cl-std=CL3.0
// run: global=48 local=16 winners=int[1] order=5
// expect: winners == [3]
void count(atomic_int *counter, memory_order order) { atomic_fetch_add_explicit(counter, 1, order); }

kernel void flags(global atomic_int *winners, int order) {
  local atomic_flag taken;
  if (get_local_id(0) == 0) atomic_flag_clear(&taken);
  work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_device);
  if (!atomic_flag_test_and_set(&taken)) count(winners, (memory_order)order);
}
