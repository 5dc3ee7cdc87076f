// Release and acquire, fences and sub-group barriers order accesses. Relaxed atomics do not.
// options: -cl-std=CL3.0

// run: kernel=last_group global=64 local=4 parts=int[64] count=int[1] out=int[1]
// expect: out == [64]
kernel void last_group(global int *parts, global atomic_int *count, global int *out) {
  local int is_last;
  parts[get_global_id(0)] = 1;
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (get_local_id(0) == 0) is_last = atomic_fetch_add_explicit(count, 1, memory_order_acq_rel) == 15;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  if (!is_last || get_local_id(0) != 1) return;
  for (int i = 0; i < 64; i++) *out += parts[i];
}

// run: kernel=relaxed global=4 local=1 parts=int[4] count=int[2] out=int[1]
kernel void relaxed(global int *parts, global atomic_int *count, global int *out) {
  atomic_fetch_add(count + 1, 1);
  parts[get_global_id(0)] = 1; // finding: data-race
  if (atomic_fetch_add_explicit(count, 1, memory_order_relaxed) < 3) return;
  for (int i = 0; i < 4; i++) *out += parts[i]; // finding: data-race
}

// run: kernel=locked global=64 local=2 lock=int[1] total=int[1]
// expect: total == [192]
kernel void locked(global int *lock, volatile global int *total) {
  for (int turn = 0; turn < 3; turn++) {
    while (atomic_cmpxchg(lock, 0, 1)) {}
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    *total += 1;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_xchg(lock, 0);
  }
}

// run: kernel=narrow_scope global=2 local=1 parts=int[2] count=int[1] out=int[1]
kernel void narrow_scope(global int *parts, global atomic_int *count, global int *out) {
  int i = get_global_id(0);
  parts[i] = 1; // finding: data-race
  if (atomic_fetch_add_explicit(count, 1, memory_order_acq_rel, memory_scope_work_group) == 1) {
    *out = parts[1 - i]; // finding: data-race
  }
}

// run: kernel=sub_groups global=16 local=16 out=int[16]
kernel void sub_groups(global int *out) {
  local int near[16], far[16];
  int i = get_local_id(0);
  near[i] = i;
  far[i] = i; // finding: data-race
  sub_group_barrier(CLK_LOCAL_MEM_FENCE);
  out[i] = near[i & 8];
  sub_group_barrier(CLK_LOCAL_MEM_FENCE);
  near[i] = 0;
  if (i == 8) out[i] = far[0]; // finding: data-race
}

global int latest;

// run: kernel=program_scope global=2
kernel void program_scope(void) { latest = get_global_id(0) + 1; } // finding: data-race
