// The linear ids run fastest in x, and leave out the global offset.
// options: -cl-std=CL3.0
// run: global=4x2x2 local=2x2x1 global-offset=5x6x7 out=uint[16]
// expect: out == [0, 1, 0, 1, 2, 3, 2, 3, 0, 1, 0, 1, 2, 3, 2, 3]
kernel void linear_ids(global uint *out) { out[get_global_linear_id()] = get_local_linear_id(); }
