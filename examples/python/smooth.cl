// A moving average over three samples, which repeats the sample at each end.
kernel void smooth(global const float *in, global float *out, int count) {
  int i = get_global_id(0);
  float sum = 0;
  for (int step = -1; step <= 1; step++) sum += in[clamp(i + step, 0, count - 1)];
  // The planted defect: the launch is rounded up to whole work-groups, so this needs `if (i < count)`.
  out[i] = sum / 3;
}
