// The predefined limits and constants have the specification's values and types.
// run: floats=float[8] doubles=double[4] longs=long[6]
// expect: floats == [0x1.fffffep127, 0x1p-126, 0x1p-23, inf, nan, 0x1.921fb6p1, 65504, 0x1.92p1]
// expect: doubles == [0x1.fffffffffffffp1023, inf, 0x1.921fb54442d18p1, 0x1.20dd750429b6dp0]
// expect: longs == [-2147483648, 4294967295, -0x8000000000000000, 4, 8, 4]
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void limits(global float *floats, global double *doubles, global long *longs) {
  const float f[] = {FLT_MAX, FLT_MIN, FLT_EPSILON, INFINITY, NAN, M_PI_F, HALF_MAX, M_PI_H};
  const double d[] = {DBL_MAX, HUGE_VAL, M_PI, M_2_SQRTPI};
  const long l[] = {INT_MIN, UINT_MAX, LONG_MIN, sizeof(INT_MIN), sizeof(HUGE_VAL), sizeof(HUGE_VALF)};
  for (int i = 0; i < 8; i++) floats[i] = f[i];
  for (int i = 0; i < 4; i++) doubles[i] = d[i];
  for (int i = 0; i < 6; i++) longs[i] = l[i];
}
