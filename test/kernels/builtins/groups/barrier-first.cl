// A barrier waits even when no branch comes before it.
// run: global=100 local=100 out=int[100] staged=int[100]
// expect: out == (99 - i)
kernel void reverse(global int *out, local int *staged) {
  int i = get_local_id(0);
  staged[i] = i;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[i] = staged[99 - i];
}
