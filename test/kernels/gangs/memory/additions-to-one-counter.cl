// A gang's additions to one counter are combined, yet each work-item gets a place of its own.
// run: global=90 local=45 counters=int[2](0) total=long[1](0) owners=int[200](0)
// expect: counters == [150, -4005]
// expect: total == [90]
// expect: owners == (i < 150 ? 1 : 0)
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
kernel void claim(global int *counters, global long *total, global int *owners) {
  int i = get_global_id(0), count = i % 3 * 2 - i % 3 / 2;
  if (count > 0) {
    int first = atomic_add(counters, count);
    for (int k = 0; k < count; k++) owners[first + k]++;
  }
  atomic_sub(counters + 1, i);
  atom_add(total, 1);
}
