// Every operation on halves is rounded to half, at run time and in constants alike.
// run: out=half[8] wide=float[3] a=2048 b=1
// expect: out == [2048, 2048, -0.0, 2052, 0.333251953125, inf, 3, 1.0009765625]
// expect: wide == [2049, 1, 0]
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void halves(global half *out, global float *wide, half a, half b) {
  out[0] = a + b + b;
  out[1] = 2048.0h + 1.0h + 1.0h;
  out[2] = -(b - b);
  out[3] = (int)a + 3;
  out[4] = b / 3;
  out[5] = a * a;
  half2 pair = (half2)(a, b) * 2.0h;
  out[6] = ++pair.y;
  // Going through float would round this to the tie, and then down.
  out[7] = b + 0x1.0000001p-11;
  wide[0] = a + 1.0f;
  wide[1] = a > b;
  wide[2] = out[2] ? 1 : 0;
}
