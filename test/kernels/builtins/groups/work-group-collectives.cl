// Collectives follow the linear local id, and one may come straight after another.
// options: -cl-std=CL3.0
// run: global=5x4 local=5x2 sum=int[20] upto=double[20] before=long[20] least=float[20] chosen=int[20] votes=int[20]
// expect: sum == (i < 10 ? 45 : 145)
// expect: upto == (i < 10 ? i * (i + 1) / 2 : i * (i + 1) / 2 - 45)
// expect: before == (i % 10 ? BigInt(i - 1) : -(2n ** 63n))
// expect: least == (i % 10 ? -(i - 1) + 0.5 : Infinity)
// expect: chosen == (i < 10 ? 8 : 18)
// expect: votes == (i < 10 ? 3 : 0)
kernel void collectives(global int *sum, global double *upto, global long *before, global float *least,
                        global int *chosen, global int *votes) {
  int i = get_global_linear_id();
  sum[i] = work_group_reduce_add(i);
  upto[i] = work_group_scan_inclusive_add((double)i);
  before[i] = work_group_scan_exclusive_max((long)i);
  least[i] = work_group_scan_exclusive_min(0.5f - i);
  chosen[i] = work_group_broadcast(i, 3, 1);
  votes[i] = (work_group_all(i < 15) != 0) + 2 * (work_group_any(i == 4) != 0);
}
