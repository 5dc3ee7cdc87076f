// All shortest paths by Floyd and Warshall's method, with one launch for each vertex that a path may go through.
kernel void paths(global const int *edges, global int *lengths, int n, int through) {
  global const int *from = through == 0 ? edges : lengths;
  int end = get_global_id(0), start = get_global_id(1);
  int direct = from[start * n + end], around = from[start * n + through] + from[through * n + end];
  if (through == 0 || around < direct) lengths[start * n + end] = min(direct, around);
}
