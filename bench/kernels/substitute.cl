// Forward substitution with a unit triangle that is stored by columns. Each column is a launch, rounded up to whole groups.
kernel void substitute(global const float *triangle, global const float *in, global float *out, int n, int column) {
  global const float *from = column == 0 ? in : out;
  int row = column + 1 + get_global_id(0);
  if (row < n) out[row] = from[row] - triangle[column * n + row] / n * from[column];
}
