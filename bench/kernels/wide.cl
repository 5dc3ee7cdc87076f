// Arithmetic that is already in vectors, as kernels tuned for CPUs are.
kernel void wide(global const float8 *in, global float8 *out, int rounds) {
  size_t i = get_global_id(0);
  float8 x = in[i], y = 0.0f;
  for (int round = 0; round < rounds; round++) y = mad(y, x, 0.25f) * 0.5f;
  out[i] = y;
}
