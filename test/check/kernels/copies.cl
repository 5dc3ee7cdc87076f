// An asynchronous copy is the whole group's, and is in flight until it is waited for.

// run: kernel=round_trip global=8 local=4 in=int[16](i) out=int[16]
// expect: out == (i % 2 ? 0 : i + 1)
kernel void round_trip(global const int *in, global int *out) {
  local int tile[4];
  int start = 8 * get_group_id(0);
  event_t events[2];
  events[0] = async_work_group_strided_copy(tile, in + start, 2, 2, 0);
  events[1] = async_work_group_strided_copy(tile + 2, in + start + 4, 2, 2, events[0]);
  wait_group_events(2, events);
  tile[get_local_id(0)]++;
  barrier(CLK_LOCAL_MEM_FENCE);
  event_t stored = async_work_group_strided_copy(out + start, tile, 4, 2, 0);
  out[start + 2 * get_local_id(0) + 1] = 0;
  wait_group_events(1, &stored);
}

// run: kernel=conflicts global=4 local=4 out=int[4]
kernel void conflicts(global int *out) {
  local int tile[4];
  tile[get_local_id(0)] = 1;
  event_t stored = async_work_group_copy(out, tile, 4, 0); // finding: async-copy
  int seen = tile[get_local_id(0)];
  tile[get_local_id(0)] = seen; // finding: async-copy
  wait_group_events(1, &stored);
  wait_group_events(1, &stored); // finding: async-copy
}

// run: kernel=alone global=4 local=4 in=int[4]
kernel void alone(global const int *in) {
  local int tile[4];
  if (get_local_id(0) > 0) return;
  event_t loaded = async_work_group_copy(tile, in, 4, 0); // finding: async-copy
  wait_group_events(1, &loaded); // finding: async-copy
}

// run: kernel=forgotten global=2 local=2 in=int[3]
kernel void forgotten(global const int *in) {
  local int tile[4];
  async_work_group_copy(tile, in, 4, 0); // finding: async-copy, out-of-bounds
}

// run: kernel=unfilled out=float[8]
kernel void unfilled(global float3 *out) {
  local float3 tile[2];
  tile[0] = 1;
  event_t stored = async_work_group_copy(out, tile, 1, 0);
  async_work_group_copy(out + 1, tile + 1, 1, stored); // finding: uninitialized
  wait_group_events(1, &stored);
}
