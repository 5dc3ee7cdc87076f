// The stride applies in global memory, and a three-lane element is copied as four (OpenCL C §6.15.11).
// run: global=3 local=3 in=int[56](i) out=int[28]
// expect: out == (8 * (i >> 2) + (i & 3))
kernel void copies(global const int3 *in, global int3 *out) {
  local int3 staged[7];
  prefetch(in, 14);
  event_t event = async_work_group_strided_copy(staged, in, 7, 2, 0);
  wait_group_events(1, &event);
  event = async_work_group_copy(out, staged, 7, 0);
  wait_group_events(1, &event);
}
