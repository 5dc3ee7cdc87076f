// A short sub-group combines only the work-items that it has.
// cpu-only: the expected results are for sub-groups of 8.
// options: -cl-std=CL3.0
// run: global=13 local=13 sum=float[13] upto=long[13] before=uint[13]
// expect: sum == (i < 8 ? 28 : 50)
// expect: upto == (BigInt(i % 8 + 1) * 0xc0000000n)
// expect: before == (i % 8 ? 101 - i : 0xffffffff)
// run: global=32 local=16 sum=float[32] upto=long[32] before=uint[32]
// expect: sum == (28 + 64 * (i >> 3))
// expect: upto == (BigInt(i % 8 + 1) * 0xc0000000n)
kernel void reductions(global float *sum, global long *upto, global uint *before) {
  uint i = get_global_id(0);
  sum[i] = sub_group_reduce_add((float)i);
  upto[i] = sub_group_scan_inclusive_add(0xc0000000l);
  before[i] = sub_group_scan_exclusive_min(100 - i);
}
