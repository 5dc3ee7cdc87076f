// Races are still found after very many barriers, and among very many words that are shared byte by byte.

// run: kernel=late data=int[2] n=3000000 global=2 local=2
kernel void late(global int *data, int n) {
  local int tile[2];
  int id = get_local_id(0);
  for (int i = 0; i < n; i++) {
    if (i % 1000 < 2) data[(id + i) & 1] = tile[(id + i) & 1] = i;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  }
  tile[0] = id; // finding: data-race
  data[0] = id; // finding: data-race
}

// run: kernel=bytes data=uchar[9000000] global=9000000 local=64
kernel void bytes(global uchar *data) {
  size_t id = get_global_id(0);
  data[min(id, get_global_size(0) - 2)] = id; // finding: data-race
}
