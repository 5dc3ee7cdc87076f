// All the work-items of a group must reach a barrier, or none.
// On a GPU, this kernel may hang.
kernel void broadcast(global int *data) {
  local int first;
  if (get_local_id(0) == 0) {
    first = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  data[get_global_id(0)] = first;
}
