// Inside a branch, only the work-items that took it vote.
// cpu-only: the expected results are for sub-groups of 8.
// options: -cl-std=CL3.0
// run: global=8 local=8 ballots=uint[8] ranks=uint[8] firsts=int[8] votes=int[8]
// expect: ballots == [0, 0xb0, 0xb0, 0, 0xb0, 0xb0, 0, 0xb0]
// expect: ranks == [0, 3470, 3470, 0, 3470, 3471, 0, 3472]
// expect: firsts == [0, 11, 1, 0, 1, 1, 0, 1]
// expect: votes == [0, 5, 5, 0, 5, 5, 0, 5]
kernel void ballot(global uint *ballots, global uint *ranks, global int *firsts, global int *votes) {
  int i = get_global_id(0);
  if (i % 3 == 0) return;
  uint4 late = sub_group_ballot(i > 2);
  ballots[i] = late.x | late.y | late.z | late.w;
  ranks[i] = 1000 * sub_group_ballot_bit_count(late) + 100 * sub_group_ballot_find_lsb(late) +
             10 * sub_group_ballot_find_msb(late) + sub_group_ballot_exclusive_scan(late);
  firsts[i] = 10 * sub_group_elect() + sub_group_broadcast_first(i);
  votes[i] = sub_group_non_uniform_all(i % 3) + 2 * sub_group_non_uniform_any(i == 3) +
             4 * sub_group_non_uniform_all_equal((float)(i > 0));
}
