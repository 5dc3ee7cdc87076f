// Finds the step from each value to the next.
// What does the last work-item read?
kernel void steps(global const int *in, global int *out) {
  size_t i = get_global_id(0);
  out[i] = in[i + 1] - in[i];
}
