// Each work-group adds up its part, halving the partial sums in
// every round. What happens if you take the barrier out?
kernel void sum(global const int *in, global int *sums, local int *part) {
  size_t i = get_local_id(0);
  part[i] = in[get_global_id(0)];
  for (size_t step = get_local_size(0) / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < step) part[i] += part[i + step];
  }
  if (i == 0) sums[get_group_id(0)] = part[0];
}
