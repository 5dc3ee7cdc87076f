// Only the low bits of a shuffle's mask count (OpenCL C §6.15.13).
// run: out=float[8] mask={7, 8, 5, 0xfffffffe}
// expect: out == [2, 1, 2, 1, 8, 1, 6, 7]
kernel void shuffles(global float4 *out, uint4 mask) {
  out[0] = shuffle((float2)(1, 2), mask);
  out[1] = shuffle2((float4)(1, 2, 3, 4), (float4)(5, 6, 7, 8), mask);
}
