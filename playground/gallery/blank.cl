kernel void compute(global float *out) {
  size_t i = get_global_id(0);
  out[i] = 0;
}
