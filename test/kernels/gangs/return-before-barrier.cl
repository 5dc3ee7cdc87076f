// The specification leaves this undefined, but GPUs let the other work-items go on, and programs rely on it.
// run: global=128 local=64 out=int[128] n=75
// expect: out == (i < 75 ? i - i % 64 + 1 : 0)
kernel void tail(global int *out, int n) {
  local int first;
  int i = get_global_id(0);
  if (i >= n) return;
  if (get_local_id(0) == 0) first = i + 1;
  barrier(CLK_LOCAL_MEM_FENCE); // finding: barrier-divergence
  out[i] = first;
}
