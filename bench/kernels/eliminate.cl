// Gaussian elimination, with one launch for each pivot over the shrinking rest of the matrix.
kernel void eliminate(global const float *in, global float *out, int n, int pivot) {
  global const float *from = pivot == 0 ? in : out;
  int column = pivot + 1 + get_global_id(0), row = pivot + 1 + get_global_id(1);
  float factor = from[row * n + pivot] / from[pivot * n + pivot];
  out[row * n + column] = from[row * n + column] - factor * from[pivot * n + column];
}
