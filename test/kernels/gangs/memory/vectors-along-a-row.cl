// Components that are computed alike are taken as they lie in memory: in place, with a factor for each
// work-item, with a term for each component, and three at a time. The last gang is only partly active.
// run: global=72 local=8 n=69 y=float[288](i) factors=float[72](i % 5) rgb=uchar[216](i) sums=long[216](-1)
// expect: y == (i < 276 ? i * (Math.floor(i / 4) % 5) + 2 + i % 4 : i)
// expect: sums == (i < 207 ? 3 * i + 69 : -1)
kernel void rows(global float4 *y, global const float *factors, global const uchar *rgb, global long *sums, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  y[i] = y[i] * factors[i] + (float4)(2, 3, 4, 5);
  vstore3(convert_long3(vload3(i, rgb)) * 3 + n, i, sums);
}
