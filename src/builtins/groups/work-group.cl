// The work-group collectives. On a CPU one thread runs the whole group, so a tree would only add
// barriers: each work-item puts its value in its slot of local memory, and the first combines them
// in order of linear local id.
//
// Two barriers are enough. After the second, a work-item reads only its own slot or the total, and
// in the next collective no other work-item writes those before the first barrier.

// All the collectives of a kernel share these. The total goes after the last slot.
local void *__scratch_32(void) {
  local uint slots[__CLEAT_MAX_GROUP_SIZE__ + 1];
  return slots;
}

local void *__scratch_64(void) {
  local ulong slots[__CLEAT_MAX_GROUP_SIZE__ + 1];
  return slots;
}

local T *__collect_from_work_group(T x) {
  local T *slots = SCRATCH();
  slots[get_local_linear_id()] = x;
  barrier(CLK_LOCAL_MEM_FENCE);
  return slots;
}

T __work_group_reduce(T x) {
  local T *slots = __collect_from_work_group(x);
  if (get_local_linear_id() == 0) {
    T total = slots[0];
    for (uint i = 1; i < __work_group_size(); i++) total = COMBINE(total, slots[i]);
    slots[__CLEAT_MAX_GROUP_SIZE__] = total;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return slots[__CLEAT_MAX_GROUP_SIZE__];
}

T __work_group_scan_inclusive(T x) {
  local T *slots = __collect_from_work_group(x);
  if (get_local_linear_id() == 0) {
    T total = slots[0];
    for (uint i = 1; i < __work_group_size(); i++) slots[i] = total = COMBINE(total, slots[i]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return slots[get_local_linear_id()];
}

T __work_group_scan_exclusive(T x) {
  local T *slots = __collect_from_work_group(x);
  if (get_local_linear_id() == 0) {
    T total = slots[0];
    slots[0] = IDENTITY;
    for (uint i = 1; i < __work_group_size(); i++) {
      T next = slots[i];
      slots[i] = total;
      total = COMBINE(total, next);
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return slots[get_local_linear_id()];
}

int __work_group_all(int predicate) {
  return work_group_reduce_min(predicate != 0);
}

int __work_group_any(int predicate) {
  return work_group_reduce_max(predicate != 0);
}

T __work_group_broadcast(T value, size_t x, size_t y, size_t z) {
  local T shared;
  if (get_local_linear_id() == (z * get_local_size(1) + y) * get_local_size(0) + x) shared = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  T result = shared;
  barrier(CLK_LOCAL_MEM_FENCE);
  return result;
}
