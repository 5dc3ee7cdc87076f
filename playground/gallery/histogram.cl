// Counts values by their tens. Two work-items may read the same
// count, and then one update is lost. Try atomic_inc.
kernel void histogram(global const int *values, global int *counts) {
  int bin = values[get_global_id(0)] / 10;
  counts[bin] += 1;
}
