// One level of a breadth-first search: each vertex in the frontier marks its unvisited neighbours.
kernel void frontier(global const int *starts, global const int *edges, global const int *levels,
                     global int *next, int level) {
  int vertex = get_global_id(0);
  if (levels[vertex] != level) return;
  for (int edge = starts[vertex]; edge < starts[vertex + 1]; edge++) {
    int neighbour = edges[edge];
    if (levels[neighbour] > level) next[neighbour] = 1;
  }
}
