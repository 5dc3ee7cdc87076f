// Swizzles read and write any lanes, and nest (OpenCL C §6.3.7).
// run: out=int[28] v={0, 1, 2, 3, 4, 5, 6, 7}
// expect: out == [7, 0, 0, 3, 1, 3, 5, 7, 4, 6, 2, 0, 6, 1, 2, 7, 3, 2, 1, 0, 10, 2, 13, 3, 0, 1, 9, 3]
kernel void swizzles(global int4 *out, int8 v) {
  out[0] = v.s7003;
  out[1] = v.odd;
  out[2] = (int4)(v.hi.even, v.lo.lo.y + 1, (v + v).s0);
  int4 a = v.lo;
  a.wx = v.s76;
  out[3] = a;
  a = v.lo;
  a.wzyx = a;
  out[4] = a;
  a = v.lo;
  a.even += (int2)(10, 11);
  a.lo.y++;
  out[5] = a;
  a = v.lo;
  a[v[2]] = 9;
  out[6] = a;
}
