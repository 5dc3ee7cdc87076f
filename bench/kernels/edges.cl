// A Sobel filter over bytes.
int pixel(global const uchar *image, int x, int y, int n) { return image[clamp(y, 0, n - 1) * n + clamp(x, 0, n - 1)]; }

kernel void edges(global const uchar *in, global uchar *out, int n) {
  int x = get_global_id(0), y = get_global_id(1), across = 0, down = 0;
  for (int k = -1; k <= 1; k++) {
    int weight = k == 0 ? 2 : 1;
    across += weight * (pixel(in, x + 1, y + k, n) - pixel(in, x - 1, y + k, n));
    down += weight * (pixel(in, x + k, y + 1, n) - pixel(in, x + k, y - 1, n));
  }
  out[y * n + x] = convert_uchar_sat(abs(across) + abs(down));
}
