// Each work-group reverses its part of the data, by way of local
// memory. But a work-item may read before its partner has written.
// Put barrier(CLK_LOCAL_MEM_FENCE); in the right place.
kernel void reverse(global int *data, local int *tile) {
  size_t i = get_local_id(0);
  size_t partner = get_local_size(0) - 1 - i;

  tile[i] = data[get_global_id(0)];

  data[get_global_id(0)] = tile[partner];
}
