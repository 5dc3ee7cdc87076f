// A cast to the wrong space gives null (OpenCL C §6.15.10).
// options: -cl-std=CL3.0
// run: out=int[]{0, 0, 0, 0, 7}
// expect: out == [107, 20, 3, 1, 7]
int spaces(int *p) {
  return (to_global(p) ? 100 + *to_global(p) : 0) + (to_local(p) ? 10 * *to_local(p) : 0) +
         (to_private(p) ? *to_private(p) : 0);
}

kernel void casts(global int *out) {
  local int in_local;
  int in_private = 3;
  in_local = 2;
  out[0] = spaces(out + 4);
  out[1] = spaces(&in_local);
  out[2] = spaces(&in_private);
  out[3] = get_fence(&in_local) == CLK_LOCAL_MEM_FENCE && get_fence(out) == CLK_GLOBAL_MEM_FENCE;
}
