// A screened potential from many charges, in double precision.
kernel void potential(global const double4 *charges, global double *out, int count) {
  int i = get_global_id(0);
  double at = (double)i / get_global_size(0), sum = 0.0;
  for (int k = 0; k < count; k++) {
    double4 charge = charges[k];
    double r = sqrt((charge.x - at) * (charge.x - at) + charge.y * charge.y + charge.z * charge.z + 0.01);
    sum += charge.w * exp(-r) / r;
  }
  out[i] = sum;
}
