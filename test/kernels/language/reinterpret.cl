// `as_type` keeps the bits, and three lanes stand for four (OpenCL C §6.4.4.2).
// run: out=uint[9] v={1, 2, 3, 4} x=1
// expect: out == [0x3f800000, 0x3f, 3, 2, 0x7fa00001, 4, 0x7fa00001, 0xffc00000, 2]
constant float signalling = as_float(0x7fa00001);

kernel void reinterpret(global uint *out, uint4 v, float x) {
  out[0] = as_uint(x);
  out[1] = as_uchar4(x).w;
  out[2] = as_uint3(v).z;
  out[3] = as_ulong2(v.xyz).x >> 32;
  out[4] = as_uint(as_float(0x7fa00001));
  out[5] = vec_step(v.xyz);
  out[6] = *(constant uint *)&signalling;
  out[7] = as_uint(-NAN) & 0xffc00000;
  out[8] = as_uint2(0x200000001ul).y;
}
