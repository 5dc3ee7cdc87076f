// On vectors true is -1, a condition's top bit selects, and nothing is promoted (OpenCL C §6.5).
// run: out=int[28] a={1, 0, -3, 4} x={0.5, nan, -0.0, 2} c={100, -100, 1, 64}
// expect: out == [0, -1, -1, 0, 0, -1, 0, 0, -1, -1, 0, -1, 20, 20, 10, 20, -56, 56, 2, -128, -56, 56, 2, -128, 0, -1, 0, 0]
kernel void operators(global int4 *out, int4 a, float4 x, char4 c) {
  out[0] = a < 1;
  out[1] = !a;
  out[2] = x && 4;
  out[3] = a ? 10 : 20;
  out[4] = convert_int4(c + c);
  out[5] = convert_int4(c << 9);
  out[6] = x != x;
}
