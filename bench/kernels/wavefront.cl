// The edit distance of two strings, with one short launch for each anti-diagonal of the table.
kernel void wavefront(global const uchar *a, global const uchar *b, global int *table, int n, int diagonal) {
  int row = max(0, diagonal - (n - 1)) + get_global_id(0);
  int column = diagonal - row;
  int at = row * n + column;
  if (row == 0 || column == 0) {
    table[at] = diagonal;
    return;
  }
  int substituted = table[at - n - 1] + (a[row] % 4 != b[column] % 4);
  table[at] = min(substituted, min(table[at - n], table[at - 1]) + 1);
}
