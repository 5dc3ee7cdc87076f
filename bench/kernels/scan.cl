// An exclusive prefix sum of each group's block, by an up-sweep and a down-sweep in local memory.
kernel void scan(global const uint *in, global uint *out, local uint *tree) {
  int me = get_local_id(0), n = 2 * get_local_size(0), start = get_group_id(0) * n, gap = 1;
  tree[2 * me] = in[start + 2 * me];
  tree[2 * me + 1] = in[start + 2 * me + 1];
  for (int active = n / 2; active > 0; active /= 2, gap *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me < active) tree[gap * (2 * me + 2) - 1] += tree[gap * (2 * me + 1) - 1];
  }
  if (me == 0) tree[n - 1] = 0;
  for (int active = 1; active < n; active *= 2) {
    gap /= 2;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me < active) {
      int left = gap * (2 * me + 1) - 1, right = left + gap;
      uint carried = tree[left];
      tree[left] = tree[right];
      tree[right] += carried;
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  out[start + 2 * me] = tree[2 * me];
  out[start + 2 * me + 1] = tree[2 * me + 1];
}
