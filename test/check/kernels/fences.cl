// A release publishes only the accesses before it, and only to those who then acquire the same location.
// In each kernel every group writes a part, and the last to arrive reads them all.
// options: -cl-std=CL3.0

#define PARAMS global int *parts, global atomic_int *count, global int *out
#define WRITE parts[get_global_id(0)] = 1
#define READ for (int i = 0; i < get_global_size(0); i++) *out += parts[i]
#define ADD(at, order) atomic_fetch_add_explicit(at, 1, memory_order_##order)
#define IS_LAST(order) (ADD(count, order) == get_num_groups(0) - 1)
#define FENCE(order, scope) atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_##order, memory_scope_##scope)

// run: kernel=fenced global=300 local=1 parts=int[300] count=int[1] out=int[1]
// expect: out == [300]
kernel void fenced(PARAMS) {
  WRITE;
  FENCE(release, device);
  if (!IS_LAST(relaxed)) return;
  FENCE(acquire, device);
  READ;
}

// run: kernel=release_too_early global=8 local=1 parts=int[8] count=int[1] out=int[1]
kernel void release_too_early(PARAMS) {
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  WRITE; // finding: data-race
  bool is_last = IS_LAST(relaxed);
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  if (is_last) READ; // finding: data-race
}

// run: kernel=acquire_too_early global=8 local=1 parts=int[8] count=int[1] out=int[1]
kernel void acquire_too_early(PARAMS) {
  WRITE; // finding: data-race
  FENCE(acq_rel, device);
  if (IS_LAST(relaxed)) READ; // finding: data-race
}

// run: kernel=store_after_release global=8 local=1 parts=int[8] count=int[2] out=int[1]
kernel void store_after_release(PARAMS) {
  ADD(count + 1, release);
  bool is_last = IS_LAST(acq_rel);
  WRITE; // finding: data-race
  ADD(count + 1, release);
  if (is_last) READ; // finding: data-race
}

// run: kernel=releases_another global=8 local=1 parts=int[8] count=int[2] out=int[1]
kernel void releases_another(PARAMS) {
  WRITE; // finding: data-race
  ADD(count + 1, release);
  if (IS_LAST(acquire)) READ; // finding: data-race
}

// run: kernel=acquires_another global=8 local=1 parts=int[8] count=int[2] out=int[1]
kernel void acquires_another(PARAMS) {
  WRITE; // finding: data-race
  if (!IS_LAST(release)) return;
  ADD(count + 1, acq_rel);
  READ; // finding: data-race
}

// run: kernel=narrow_release global=8 local=1 parts=int[8] count=int[1] out=int[1]
kernel void narrow_release(PARAMS) {
  WRITE; // finding: data-race
  FENCE(release, work_group);
  if (IS_LAST(acquire)) READ; // finding: data-race
}

// run: kernel=narrow_acquire global=8 local=1 parts=int[8] count=int[1] out=int[1]
kernel void narrow_acquire(PARAMS) {
  WRITE; // finding: data-race
  if (!IS_LAST(release)) return;
  FENCE(acquire, work_group);
  READ; // finding: data-race
}

// run: kernel=local_fence global=8 local=1 parts=int[8] count=int[1] out=int[1]
kernel void local_fence(PARAMS) {
  WRITE; // finding: data-race
  mem_fence(CLK_LOCAL_MEM_FENCE);
  if (IS_LAST(acquire)) READ; // finding: data-race
}

// run: kernel=one_signals_for_all global=64 local=8 parts=int[64] count=int[1] out=int[1]
// expect: out == [64]
kernel void one_signals_for_all(PARAMS) {
  WRITE;
  write_mem_fence(CLK_GLOBAL_MEM_FENCE);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) != 3 || !IS_LAST(relaxed)) return;
  read_mem_fence(CLK_GLOBAL_MEM_FENCE);
  READ;
}

// run: kernel=all_fence_too_early global=64 local=8 parts=int[64] count=int[1] out=int[1]
kernel void all_fence_too_early(PARAMS) {
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  WRITE; // finding: data-race
  barrier(CLK_GLOBAL_MEM_FENCE);
  bool is_last = get_local_id(0) == 0 && IS_LAST(relaxed);
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  if (is_last) READ; // finding: data-race
}

// Happens-before is transitive, across scopes and over more locations than a vector clock holds.
// run: kernel=relayed global=256 local=4 parts=int[256] count=int[65] out=int[1]
// expect: out == [256]
kernel void relayed(PARAMS) {
  WRITE;
  global atomic_int *of_group = count + 1 + get_group_id(0);
  if (atomic_fetch_add_explicit(of_group, 1, memory_order_acq_rel, memory_scope_work_group) != 3) return;
  if (IS_LAST(acq_rel)) READ;
}

// run: kernel=many_locks global=512 local=4 locks=int[16] bins=int[16]
// expect: bins == (512)
kernel void many_locks(global atomic_int *locks, global int *bins) {
  for (int i = 0; i < 16; i++) {
    int bin = (i + get_global_id(0)) % 16;
    while (atomic_exchange_explicit(locks + bin, 1, memory_order_acquire)) {}
    bins[bin]++;
    atomic_store_explicit(locks + bin, 0, memory_order_release);
  }
}

// run: kernel=wrong_lock global=2 local=1 locks=int[2] total=int[1]
kernel void wrong_lock(global atomic_int *locks, global int *total) {
  while (atomic_exchange(locks + get_global_id(0), 1)) {}
  *total += 1; // finding: data-race
  atomic_store(locks + get_global_id(0), 0);
}
