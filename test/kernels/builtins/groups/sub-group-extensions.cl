// Rotation, reductions of narrow types, and arithmetic over the work-items that took a branch.
// cpu-only: the expected results are for sub-groups of 8.

// run: kernel=uniform global=16 local=16 rotated=long[16] clustered=float[16] sums=int[16] lows=int[16]
// expect: rotated == ((i & 8) + (i + 5) % 8)
// expect: clustered == ((i & 12) + (i + 1) % 4)
// expect: sums == (i < 8 ? 24 : 152)
// expect: lows == (i % 8 == 0 ? 32767 : 1 - i)
kernel void uniform(global long *rotated, global float *clustered, global int *sums, global int *lows) {
  int i = get_global_id(0);
  rotated[i] = sub_group_rotate((long)i, -3);
  clustered[i] = sub_group_clustered_rotate((half)i, 1, 4);
  sums[i] = sub_group_reduce_add((uchar)(10 * i));
  lows[i] = sub_group_scan_exclusive_min((short)-i);
}

// Work-items 1, 2, 4, 5 and 7 take part.
// run: kernel=divergent global=8 local=8 sums=int[8] products=double[8] ands=int[8] logic=int[8] clusters=float[8]
// expect: sums == [0, 19, 19, 0, 19, 19, 0, 19]
// expect: products == [0, 1, 2, 0, 8, 40, 0, 280]
// expect: ands == [0, 255, 253, 0, 249, 233, 0, 201]
// expect: logic == [0, 101, 1, 0, 1, 100, 0, 0]
// expect: clusters == [0, 2, 2, 0, 7, 7, 0, 7]
kernel void divergent(global int *sums, global double *products, global int *ands, global int *logic, global float *clusters) {
  int i = get_global_id(0);
  if (i % 3 == 0) return;
  sums[i] = sub_group_non_uniform_reduce_add(i);
  products[i] = sub_group_non_uniform_scan_inclusive_mul((double)i);
  ands[i] = sub_group_non_uniform_scan_exclusive_and((uchar)~(1 << i));
  logic[i] = 100 * sub_group_non_uniform_scan_inclusive_logical_xor(i & 1 ? i : i & 2) +
             sub_group_non_uniform_scan_exclusive_logical_and(i != 4 ? i : 0);
  clusters[i] = sub_group_clustered_reduce_max((half)i, 4);
}
