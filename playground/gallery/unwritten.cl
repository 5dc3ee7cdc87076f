// Adds up each row of eight values. What does the total start at?
kernel void row_sums(global const int *rows, global int *sums) {
  size_t row = get_global_id(0);
  int total;
  for (int i = 0; i < 8; i++) total += rows[8 * row + i];
  sums[row] = total;
}
