// One array is interleaved by lane; the other is read at two sizes, and so is not.
// run: global=40 local=20 out=int[40] n=12
// expect: out == (i * 100 + i % 12 + (i + 2))
// expect: vectorised
kernel void arrays(global int *out, int n) {
  int i = get_global_id(0), plain[12], punned[12];
  for (int k = 0; k < n; k++) {
    plain[k] = i * 100 + k;
    punned[k] = (i + k) << 8;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  out[i] = plain[i % n] + ((uchar *)punned)[n - 3];
}
