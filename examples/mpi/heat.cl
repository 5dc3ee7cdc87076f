// One step of heat spreading over a strip of a plate. The strip's first and last rows are copies of its
// neighbours' edges, and are only read. The plate's sides stay cold.
kernel void spread(global const float *now, global float *next, int width) {
  int x = get_global_id(0), y = get_global_id(1) + 1;
  if (x >= width) return;
  int i = y * width + x;
  float left = x > 0 ? now[i - 1] : 0;
  float right = x < width - 1 ? now[i + 1] : 0;
  next[i] = (left + right + now[i - width] + now[i + width]) / 4;
}
