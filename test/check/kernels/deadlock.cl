// A wait that no running work-item can end is a finding, and fails the launch.

// run: kernel=waits_for_later global=2 local=2 flag=int[1] out=int[1]
// expect: fails
kernel void waits_for_later(global int *flag, global int *out) {
  int spins = 0;
  if (get_local_id(0) == 1) atomic_xchg(flag, 1);
  else while (atomic_add(flag, 0) == 0) spins++; // finding: deadlock
  atomic_add(out, spins);
}

// run: kernel=barrier_by_hand global=256 local=4
// expect: fails
kernel void barrier_by_hand(void) {
  local int arrived;
  if (get_local_id(0) == 0) arrived = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_inc(&arrived);
  while (*(volatile local int *)&arrived < 4) {} // finding: deadlock
}

// run: kernel=plain_flag global=2 local=2 flag=float[1]
// expect: fails
kernel void plain_flag(global float *flag) {
  if (get_local_id(0) == 1) *flag = 1;
  while (*flag == 0) {} // finding: deadlock
}

// run: kernel=gives_up global=2 local=2 flag=int[1] out=int[2]
// expect: out == [131072, 131072]
kernel void gives_up(global int *flag, global int *out) {
  float tries = 0;
  while (atomic_add(flag, 0) == 0 && tries < 131072) tries += 1;
  out[get_global_id(0)] = tries;
}

// The group with the first ticket is slow, but it is running.
// run: kernel=waits_for_running_group global=4 local=1 state=int[3]
// expect: state == [4, 4, 1200000]
kernel void waits_for_running_group(global int *state) {
  int ticket = atomic_inc(state);
  while (atomic_add(state + 1, 0) != ticket) {}
  for (int i = 0; i < 300000; i++) atomic_inc(state + 2);
  atomic_inc(state + 1);
}
