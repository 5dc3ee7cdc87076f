// A dimension need not be a constant. Past those of the launch, ids are 0 and sizes 1 (OpenCL C §6.15.1).
// run: global=4x6 local=2x3 global-offset=10x20 out=uint[35] dimensions=uint[]{0, 1, 2, 3, 0xffffffff}
// expect: out == [13, 1, 1, 4, 2, 2, 10,  25, 2, 1, 6, 3, 2, 20,  0, 0, 0, 1, 1, 1, 0,  0, 0, 0, 1, 1, 1, 0,
//   0, 0, 0, 1, 1, 1, 0]
kernel void dimensions(global uint *out, global uint *dimensions) {
  if (get_global_id(0) != 13 || get_global_id(1) != 25 || get_global_size(7) != get_work_dim() - 1) return;
  for (int i = 0; i < 5; i++) {
    uint d = dimensions[i];
    *out++ = get_global_id(d);
    *out++ = get_local_id(d);
    *out++ = get_group_id(d);
    *out++ = get_global_size(d);
    *out++ = get_local_size(d);
    *out++ = get_num_groups(d);
    *out++ = get_global_offset(d);
  }
}
