// A function that stores a second result takes a pointer into any writable space.
// options: -cl-std=CL3.0
// run: out=float[8] x=-2.75
// expect: out == [0.25, -3, -0.75, -2, -0.6875, 2, 0.25, -3]
kernel void stores_in_every_space(global float *out, float x) {
  local float shared;
  int exponent;
  out[0] = fract(x, &out[1]);
  out[2] = modf(x, &shared);
  out[3] = shared;
  out[4] = frexp(x, &exponent);
  out[5] = exponent;
  float *generic_pointer = &out[7];
  out[6] = fract(x, generic_pointer);
}
