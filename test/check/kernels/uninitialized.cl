// Undefined bits are followed one by one, and count only where they decide something or leave the group.
// options: -cl-std=CL3.0
typedef struct { char tag; int value; float3 position; } Entry;

// run: kernel=uses out=int[8] n=0
kernel void uses(global int *out, int n) {
  int unset;
  if (n) unset = 1;
  if (unset > 3) out[0] = 1; // finding: uninitialized
  out[1] = out[unset & 1]; // finding: uninitialized
  out[2] = sin((float)unset); // finding: uninitialized
  switch (unset) { case 1: out[3] = 1; } // finding: uninitialized
  out[4] = (unset << 8 | 7) >> 8; // finding: uninitialized
  float whole;
  fract((float)unset, &whole);
  out[5] = whole; // finding: uninitialized
  out[6] = normalize((float2)(1, unset)).x; // finding: uninitialized
}

// run: kernel=masked out=int[11] n=0
// expect: out == [7, -1, 3, 0, 5, 1, 2, 9, 4, 2, 0]
kernel void masked(global int *out, int n) {
  int unset;
  int4 partial;
  partial.y = 2;
  out[0] = (unset << 8 | 7) & 0xff;
  out[1] = unset | ~n;
  out[2] = (uchar)(unset * 256 + 3);
  out[3] = unset * n;
  out[4] = select(unset, 5, n == 0);
  out[5] = (unset | 1) != 0;
  out[6] = (partial * 1 + partial.yyyy - 2).y;
  out[7] = bitselect(unset, 9, ~n);
  out[8] = (uint)(unset << 4 | 4) % 16;
  float whole;
  fract(2.5f + n, &whole);
  out[9] = whole;
  float4 axis;
  axis.xyz = 1;
  out[10] = length(cross(axis, axis));
}

// run: kernel=lifetimes out=int[2] n=1
kernel void lifetimes(global int *out, int n) {
  for (int i = 0; i < 2; i++) {
    int fresh[2];
    if (i == 0) fresh[n] = 1;
    out[i] = fresh[n]; // finding: uninitialized
  }
}

// run: kernel=records out=int[24]
kernel void records(global Entry *out) {
  Entry entry;
  entry.tag = 1;
  entry.position = 0;
  Entry partial = entry;
  entry.value = 2;
  out[0] = entry;
  out[1] = partial; // finding: uninitialized
  out[2] = (Entry){.tag = 3};
}

// run: kernel=counters global=8 local=4 out=int[2]
kernel void counters(global int *out) {
  local int never_reset, swapped;
  if (get_local_id(0) == 0) atomic_xchg(&swapped, 0);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_inc(&never_reset);
  atomic_inc(&swapped);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(out, swapped);
  atomic_add(out + 1, never_reset); // finding: uninitialized
}

// run: kernel=collectives global=8 local=8 out=int[32]
kernel void collectives(global int *out) {
  int i = get_global_id(0), early;
  if (i < 4) early = i;
  out[i] = work_group_broadcast(early, 1) + sub_group_broadcast(early, 2);
  int sum = work_group_scan_inclusive_add(early);
  if (i < 4) out[8 + i] = sum;
  out[16 + i] = sub_group_reduce_min(early); // finding: uninitialized
  out[24 + i] = sub_group_shuffle_xor(early, 4); // finding: uninitialized
}

// run: kernel=ordered out=int[1]
kernel void ordered(global int *out) {
  int never;
  if (0 < never) out[0] = 1; // finding: uninitialized
  if ((never & 15) < 16) out[0] = 1;
  if ((never & 15) < 15) out[0] = 1; // finding: uninitialized
  if ((never | 1 << 31) >= 0) out[0] = 1;
  out[0] = never ^ never;
}

typedef struct { char small; int large; } Gapped;

// run: kernel=padding_as_bytes out=int[4]
kernel void padding_as_bytes(global int *out) {
  local Gapped both[2];
  both[0].small = both[1].small = both[0].large = 1;
  for (int i = 0; i < 12; i++) ((global char *)out)[i] = ((local char *)both)[i];
  out[3] = ((local int *)both)[3]; // finding: uninitialized
  barrier(CLK_LOCAL_MEM_FENCE);
  event_t event = async_work_group_copy(out, (local int *)both, 3, 0);
  wait_group_events(1, &event);
  int count;
  event = async_work_group_copy(out, (local int *)both, count & 1, 0); // finding: uninitialized
  wait_group_events(1, &event);
}
