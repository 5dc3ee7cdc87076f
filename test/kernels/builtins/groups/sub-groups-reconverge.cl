// Work-items that have diverged meet again at a sub-group function. Each compares what it gets with what
// the queries say it must, for any size of sub-group. The last sub-group of the larger groups is partial.
// options: -cl-std=CL3.0
// run: kernel=after_a_loop global=150 local=75 in=int[400](1) wrong=int[150](-1) n=333
// expect: wrong == (0)
// run: kernel=after_a_loop global=256 local=64 in=int[400](1) wrong=int[256](-1) n=333
// expect: wrong == (0)
// run: kernel=barrier_after_a_loop global=150 local=75 in=int[400](1) wrong=int[150](-1)
// expect: wrong == (0)
// run: kernel=by_two_paths global=150 local=75 in=int[400](i % 3) wrong=int[150](-1)
// expect: wrong == (0)
// run: kernel=in_a_shrinking_loop global=150 local=75 in=int[400](1) wrong=int[150](-1)
// expect: wrong == (0)
// run: kernel=in_rows_that_wrap global=12x6 local=12x6 in=int[400](1) wrong=int[72](-1)
// expect: wrong == (0)
// run: kernel=in_many_short_groups global=40000 local=2 in=int[400](1) wrong=int[40000](-1)
// expect: wrong == (0)

// Takes a time that depends on `count`, and gives `count`.
int delay(global const int *in, int count) {
  int sum = 0;
  for (int i = 0; i < count; i++) sum += in[i];
  return sum;
}

kernel void after_a_loop(global const int *in, global int *wrong, int n) {
  int me = get_sub_group_local_id(), size = get_sub_group_size(), errors = 0;
  if (get_sub_group_id() % 2 == 0) {
    int sum = 0;
    for (int i = me; i < n; i += size) sum += in[i];
    errors |= sub_group_reduce_add(sum) != n;
    errors |= (sub_group_scan_inclusive_add(delay(in, me)) != me * (me + 1) / 2) << 1;
    errors |= (sub_group_broadcast(delay(in, 3 * me), size - 1) != 3 * (size - 1)) << 2;
    errors |= !sub_group_any(delay(in, 5 * me) == 5 * (size - 1)) << 3;
    errors |= sub_group_all(delay(in, 7 * me) != 7 * (size - 1)) << 4;
    errors |= (sub_group_shuffle(delay(in, me), size - 1 - me) != size - 1 - me) << 5;
  }
  wrong[get_global_id(0)] = errors;
}

kernel void barrier_after_a_loop(global const int *in, global int *wrong) {
  local int shared[75];
  int me = get_sub_group_local_id(), size = get_sub_group_size(), first = get_local_id(0) - me, errors = 0;
  if (get_sub_group_id() % 2 == 0) {
    shared[first + me] = delay(in, 9 * me);
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    errors = shared[first + size - 1 - me] != 9 * (size - 1 - me);
  }
  wrong[get_global_id(0)] = errors;
}

// Those who vote reach the ballot by different edges, and the others pass it by different edges.
kernel void by_two_paths(global const int *in, global int *wrong) {
  int me = get_sub_group_local_id(), size = get_sub_group_size();
  uint voters = 0;
  for (int i = 0; i < size; i++) voters |= (uint)(i % 2 ? i % 3 == 1 : i % 3 != 2) << i;
  wrong[get_global_id(0)] = 0;
  if (me % 2) {
    if (in[me] != 1) return;
  } else if (in[me + 3] == 2) {
    return;
  }
  int errors = sub_group_ballot(1).x != voters;
  errors |= (sub_group_elect() != (me == 0)) << 1;
  wrong[get_global_id(0)] = errors;
}

// Each iteration loses a work-item, and some of the rest skip the second ballot.
kernel void in_a_shrinking_loop(global const int *in, global int *wrong) {
  int me = get_sub_group_local_id(), size = get_sub_group_size(), errors = 0;
  uint everyone = 0xffffffffu >> (32 - size);
  for (int i = 0; i <= me; i++) {
    uint left = everyone >> i << i;
    errors |= sub_group_ballot(delay(in, me) >= 0).x != left;
    if (delay(in, me) % 2) continue;
    errors |= (sub_group_ballot(1).x != (left & 0x55555555u)) << 1;
  }
  errors |= (sub_group_reduce_add(1) != size) << 2;
  wrong[get_global_id(0)] = errors;
}

// The difference of two local ids varies within a sub-group.
kernel void in_rows_that_wrap(global const int *in, global int *wrong) {
  int x = get_local_id(0), y = get_local_id(1), first = get_local_linear_id() - get_sub_group_local_id(), errors = 0;
  uint voters = 0;
  for (int i = 0; i < get_sub_group_size(); i++) voters |= (uint)((first + i) % 12 > (first + i) / 12) << i;
  if (x - y > 0) errors = sub_group_ballot(in[x]).x != voters;
  wrong[get_global_linear_id()] = errors;
}

// A sub-group never spans work-groups, however many a device runs together.
kernel void in_many_short_groups(global const int *in, global int *wrong) {
  wrong[get_global_id(0)] = sub_group_reduce_add(in[get_local_id(0)]) != 2;
}
