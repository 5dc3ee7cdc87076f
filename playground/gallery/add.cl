// The kernel runs once for each work-item, and each has its own id.
kernel void add(global const int *a, global const int *b, global int *sum) {
  size_t i = get_global_id(0);
  sum[i] = a[i] + b[i];
  if (get_local_id(0) == 0) {
    printf("group %d starts at work-item %d\n", (int)get_group_id(0), (int)i);
  }
}
