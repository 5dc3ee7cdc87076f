// Each work-item walks its own row, in a tall gang, several elements at a time and then the rest.
// run: global=16x4 local=16x4 n=37 text=uchar[640](i % 40) sums=int[2560](-1)
// expect: sums == (i % 40 < 37 ? (i % 40) * (i % 40 + 1) / 2 + Math.floor(i / 640) : -1)
kernel void walk(global const uchar *text, global int *sums, int n) {
  int x = get_global_id(0), y = get_global_id(1), sum = y;
  for (int k = 0; k < n; k++) sums[(y * 16 + x) * 40 + k] = sum += text[x * 40 + k];
}
