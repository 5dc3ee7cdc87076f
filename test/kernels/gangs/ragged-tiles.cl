// Lanes past a group's edge do nothing, whatever the group's shape.
// run: global=10x6x4 local=5x3x2 out=int[240]
// expect: out == (i % 5 + 10 * (Math.floor(i / 10) % 3) + 100 * (Math.floor(i / 60) % 2) + 1000 * Math.floor(i % 10 / 5) + 1)
// run: global=64x1x1 local=1x1x1 out=int[64]
// expect: out == (1000 * i + 1)
// run: global=64x2x1 local=2x2x1 out=int[128]
// expect: out == (i % 2 + 10 * Math.floor(i / 64) + 1000 * Math.floor(i % 64 / 2) + 1)
// expect: vectorised
kernel void ids(global int *out) {
  size_t i = (get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) + get_global_id(0);
  out[i] += get_local_id(0) + 10 * get_local_id(1) + 100 * get_local_id(2) + 1000 * get_group_id(0) + 1;
}
