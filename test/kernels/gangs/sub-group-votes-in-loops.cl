// The work-items that take part in a ballot are those that reach it in the same iteration.
// cpu-only: the expected results are for sub-groups of 8.
// options: -cl-std=CL3.0
// run: global=20 local=20 out=int[20]
// expect: out == ((i % 2 ? 0xaa : 0x55) & (i < 16 ? 0xff : 0x0f))
kernel void votes(global int *out) {
  int i = get_global_id(0);
  for (int k = 0; k < get_global_size(0) / 10; k++) {
    if (i % 2 == k) out[i] = sub_group_ballot(1).x;
  }
}
