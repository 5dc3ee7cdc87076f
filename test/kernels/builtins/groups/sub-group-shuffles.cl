// Shuffles move values of any size.
// cpu-only: the expected results are for sub-groups of 8.
// options: -cl-std=CL3.0
// run: global=16 local=16 reversed=double[16] swapped=char[16] shifted=int[16]
// expect: reversed == ((i ^ 7) + 0.1)
// expect: swapped == (-(i ^ 2))
// expect: shifted == (i % 8 == 0 || i % 8 == 7 ? i - i % 8 + 3 : 101 * i - 99)
kernel void shuffles(global double *reversed, global char *swapped, global int *shifted) {
  int i = get_global_id(0);
  uint lane = get_sub_group_local_id();
  reversed[i] = sub_group_shuffle(i + 0.1, 7 - lane);
  swapped[i] = sub_group_shuffle_xor((char)-i, 2);
  int neighbours = 100 * sub_group_shuffle_up(i, 1) + sub_group_shuffle_down(i, 1);
  int fourth = sub_group_broadcast(i, 3);
  shifted[i] = lane == 0 || lane == 7 ? fourth : neighbours;
}
