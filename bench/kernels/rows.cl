// A matrix times a vector, with one work-item for each row.
kernel void rows(global const float *matrix, global const float *vector, global float *out, int n) {
  int row = get_global_id(0);
  float sum = 0.0f;
  for (int k = 0; k < n; k++) sum += matrix[row * n + k] * vector[k];
  out[row] = sum;
}
