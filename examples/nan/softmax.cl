// The softmax of each row of a matrix, in two launches.
kernel void exponentiate(global const float *scores, global float *weights, int width) {
  int start = get_global_id(0) * width;
  for (int i = start; i < start + width; i++) {
    // The planted defect: exp overflows above 88, so the row's largest score must be subtracted first.
    weights[i] = exp(scores[i]);
  }
}

kernel void normalise(global float *weights, int width) {
  int start = get_global_id(0) * width;
  float sum = 0;
  for (int i = start; i < start + width; i++) sum += weights[i];
  for (int i = start; i < start + width; i++) weights[i] /= sum;
}
