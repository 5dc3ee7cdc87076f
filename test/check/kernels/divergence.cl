// A group reaches a barrier together: all of it, by the same calls, on the same iteration.
// options: -cl-std=CL3.0

// run: kernel=some global=4 local=4
kernel void some(void) {
  if (get_local_id(0) > 0) barrier(CLK_LOCAL_MEM_FENCE); // finding: barrier-divergence
}

void pause(void) {
  barrier(CLK_LOCAL_MEM_FENCE); // finding: barrier-divergence
}

// run: kernel=calls global=4 local=4
kernel void calls(void) {
  if (get_local_id(0) & 1) pause();
  else pause();
}

// run: kernel=iterations global=2 local=2
kernel void iterations(void) {
  for (int outer = 0; outer < 2; outer++) {
    for (int inner = 0; inner < 2; inner++) {
      if (outer == get_local_id(0)) barrier(CLK_LOCAL_MEM_FENCE); // finding: barrier-divergence
    }
  }
}

// run: kernel=collectives global=12 local=12 out=int[12]
kernel void collectives(global int *out) {
  int i = get_local_id(0);
  sub_group_barrier(CLK_LOCAL_MEM_FENCE);
  if (i < 8) out[i] = sub_group_reduce_add(i);
  if (i < 3) sub_group_barrier(CLK_LOCAL_MEM_FENCE); // finding: barrier-divergence
  if (i < 5) out[i] = work_group_any(i); // finding: barrier-divergence
}

// The last group is smaller, and each takes its own way.
// run: kernel=together global=10 local=4 out=int[10]
// expect: out == (i % 4)
kernel void together(global int *out) {
  for (int turn = 0; turn < get_group_id(0); turn++) {
    out[get_global_id(0)] = 0;
    for (int own = 0; own < get_local_id(0); own++) out[get_global_id(0)]++;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[get_global_id(0)] = get_local_id(0);
}

// The barrier is outside the loop's cycle, but inside its statement.
// run: kernel=then_leaves global=4 local=4 by_item=0
// run: kernel=then_leaves global=4 local=4 by_item=1
kernel void then_leaves(int by_item) {
  int i = get_local_id(0);
  for (int turn = 0;; turn++) if (turn == i) break;
  barrier(0);
  for (int turn = 0; turn < 4; turn++) {
    if (turn != by_item * i) continue;
    barrier(0); // finding: barrier-divergence
    break;
  }
}
