// Sub-groups are runs of 8 by linear local id, and the last may be short.
// cpu-only: the expected results are for sub-groups of 8.
// options: -cl-std=CL3.0
// run: global=5x2 local=5x2 out=uint[10]
// expect: out == (82000 + (i < 8 ? 800 + i : 210 + i - 8))
kernel void queries(global uint *out) {
  out[get_global_linear_id()] = 10000 * get_max_sub_group_size() + 1000 * get_num_sub_groups() +
                                100 * get_sub_group_size() + 10 * get_sub_group_id() + get_sub_group_local_id();
}
