// Neighbouring work-items copy neighbouring elements, which vectorises to whole loads and stores.

ulong __async_copy(TO_SPACE ELEMENT *to, const FROM_SPACE ELEMENT *from, size_t count, size_t to_stride, size_t from_stride, ulong event, size_t value_bytes) {
  // One side is in local memory, so 32 bits hold the count.
  for (uint first = 0; first < (uint)count; first += __work_group_size()) {
    uint index = first + (uint)get_local_linear_id();
    if (index < (uint)count) to[index * to_stride] = from[index * from_stride];
  }
  return 1;
}

void __wait_group_events(int count, const void *events) {
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}
