// Each work-item compares sub-group functions with what the queries say they must give.
// options: -cl-std=CL3.0
// run: global=150 local=75 wrong=int[150](-1)
// expect: wrong == (0)
kernel void agree(global int *wrong) {
  uint me = get_sub_group_local_id(), size = get_sub_group_size(), first = get_local_id(0) - me;
  int errors = sub_group_reduce_add(me) != size * (size - 1) / 2;
  errors |= (sub_group_scan_exclusive_add(2L) != 2 * me) << 1;
  errors |= (sub_group_broadcast((float)get_local_id(0), size - 1) != first + size - 1) << 2;
  if (me % 3 == 0) errors |= (sub_group_ballot_bit_count(sub_group_ballot(1)) != (size + 2) / 3) << 3;
  errors |= (sub_group_ballot_bit_count(sub_group_ballot(me & 1)) != size / 2) << 4;
  wrong[get_global_id(0)] = errors;
}
