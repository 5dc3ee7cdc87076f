// A kernel chooses the size of its sub-groups, also for a function that it shares with other kernels.
// cpu-only: a GPU has one size
// options: -cl-std=CL3.0
// run: kernel=of16 global=150 local=75 size=int[1] wrong=int[150](-1)
// expect: size == [16]
// expect: wrong == (0)
// run: kernel=of32 global=128 local=64 size=int[1] wrong=int[128](-1)
// expect: size == [32]
// expect: wrong == (0)
// run: kernel=of32 global=12x5 local=12x5 size=int[1] wrong=int[60](-1)
// expect: wrong == (0)
// run: kernel=plain global=20 local=20 size=int[1] wrong=int[20](-1)
// expect: size == [8]
// expect: wrong == (0)
void compare(global int *full, global int *wrong, local uint *slots) {
  uint id = get_local_linear_id(), me = get_sub_group_local_id(), size = get_sub_group_size(), first = id - me;
  int errors = me != id % get_max_sub_group_size();
  errors |= (sub_group_reduce_add(me) != size * (size - 1) / 2) << 1;
  errors |= (sub_group_shuffle(id, size - 1 - me) != first + size - 1 - me) << 2;
  errors |= (sub_group_ballot(1).x != (uint)((1UL << size) - 1)) << 3;
  if (me % 3 == 0) errors |= (sub_group_non_uniform_reduce_add(1) != (size + 2) / 3) << 4;
  slots[id] = id;
  sub_group_barrier(CLK_LOCAL_MEM_FENCE);
  errors |= (slots[first + (me + 9) % size] != first + (me + 9) % size) << 5;
  wrong[get_global_linear_id()] = errors;
  if (get_global_linear_id() == 0) *full = get_max_sub_group_size();
}

__attribute__((intel_reqd_sub_group_size(16))) kernel void of16(global int *size, global int *wrong) {
  local uint slots[75];
  compare(size, wrong, slots);
}

__attribute__((intel_reqd_sub_group_size(32))) kernel void of32(global int *size, global int *wrong) {
  local uint slots[64];
  compare(size, wrong, slots);
}

kernel void plain(global int *size, global int *wrong) {
  local uint slots[20];
  compare(size, wrong, slots);
}
