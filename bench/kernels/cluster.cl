// Assigns each point, stored as a row of features, to its nearest centre.
kernel void cluster(global const float *points, global const float *centres, global int *nearest, int count,
                    int features) {
  int point = get_global_id(0), best = 0;
  float least = FLT_MAX;
  for (int centre = 0; centre < count; centre++) {
    float sum = 0.0f;
    for (int f = 0; f < features; f++) {
      float gap = points[point * features + f] - centres[centre * features + f];
      sum += gap * gap;
    }
    if (sum < least) {
      least = sum;
      best = centre;
    }
  }
  nearest[point] = best;
}
