#define SCALE 10
typedef struct { int a; float2 v; } Pair;
int twice(int n) {
  int r = n * 2;
  return r;
}
kernel void k(global int *data, local int *tmp) {
  local int tile[4];
  int i = get_global_id(0), l = get_local_id(0);
  Pair p = { i, (float2)(0.5f, i) };
  tile[l] = data[i] + twice(i);
  tmp[l] = i;
  barrier(CLK_LOCAL_MEM_FENCE);
  int sum = 0;
  for (int j = 0; j < 4; j++) {
    if (j == 3) break;
    sum += tile[j] + tmp[j];
  }
  data[i] = sum;
}
