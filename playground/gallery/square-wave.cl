// Adds sine waves to make a square one. Try more terms.
kernel void square_wave(global float *wave, int terms) {
  size_t i = get_global_id(0);
  float x = 4 * M_PI_F * i / get_global_size(0);
  float sum = 0;
  for (int n = 1; n < 2 * terms; n += 2) sum += sin(n * x) / n;
  wave[i] = 4 / M_PI_F * sum;
}
