// The aligned forms for three halves step by four, and a store rounds as its name says.
// run: in=half[8](i) out=half[14] third=0.3333333333
// expect: out == [3, 4, 5, 0, 4, 5, 6, 0, 0.333251953125, 0.33349609375, -0.333251953125, -0.33349609375, 65504, inf]
kernel void halves(global const half *in, global half *out, double third) {
  vstore_half3(vload_half3(1, in), 0, out);
  vstorea_half3(vloada_half3(1, in), 1, out);
  vstore_half(third, 8, out);
  vstore_half_rtp(third, 9, out);
  vstore_half_rtz((float)-third, 10, out);
  vstore_half_rtn((float)-third, 11, out);
  vstore_half2_rtz((float2)(1e9f, INFINITY), 6, out);
}
