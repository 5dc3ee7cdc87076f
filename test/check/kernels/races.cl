// Races are judged byte by byte, within a group and between groups.

// run: kernel=bytes global=64 local=4 data=uchar[192]
kernel void bytes(global uchar *data) {
  int i = get_global_id(0);
  data[i] += 1;
  data[64 + (i * 37) % 64] = i;
  barrier(CLK_GLOBAL_MEM_FENCE);
  data[128 + i] = data[i ^ 3]; // finding: data-race
  if (i == 63) ((global ushort *)data)[64] = 0x4040; // finding: data-race
}

// run: kernel=readers global=8 local=4 data=int[2] out=int[8]
kernel void readers(global int *data, global int *out) {
  int i = get_global_id(0);
  out[i] = data[0]; // finding: data-race
  if (i < 4) out[i] += data[1];
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (i == 0) data[0] = 1; // finding: data-race
  if (i == 0) data[1] = 1;
}

// run: kernel=values global=8 local=4 flags=int[4]
kernel void values(global int *flags) {
  int i = get_global_id(0);
  flags[0] = 1;
  if (i == 0) flags[1] = 2;
  if (i < 2) flags[1] = 3; // finding: data-race
  if (i == 0) flags[3] = flags[2]; // finding: data-race
  flags[2] = 0; // finding: data-race
}

// run: kernel=fences global=4 local=4 data=int[4] out=int[4] tile=int[4]
kernel void fences(global int *data, global int *out, local int *tile) {
  int i = get_local_id(0);
  tile[i] = i;
  data[i] = i; // finding: data-race
  barrier(CLK_LOCAL_MEM_FENCE);
  out[i] = tile[3 - i];
  out[i] += data[3 - i]; // finding: data-race
}

// run: kernel=aliased global=4 in=int[5](i) out=@in
kernel void aliased(global const int *in, global int *out) {
  int i = get_global_id(0);
  int next = in[i + 1]; // finding: data-race
  out[i] = next; // finding: data-race
}

// run: kernel=accumulate global=256 local=8 total=float[1] peak=int[1]
// expect: total == [256]
kernel void accumulate(volatile global float *total, global int *peak) {
  union { uint bits; float value; } old, sum;
  do {
    old.value = *total;
    sum.value = old.value + 1;
  } while (atomic_cmpxchg((volatile global uint *)total, old.bits, sum.bits) != old.bits);
  int seen = *peak; // finding: data-race
  atomic_max(peak, seen + 1); // finding: data-race
}

// Many threads store one value, whatever was there before.
// run: kernel=crowd global=16384 local=16 marks=int[1024](i)
// expect: marks == (-1)
kernel void crowd(global int *marks) { marks[get_global_id(0) % 1024] = -1; }

typedef union { uint bits; float value; } Number;

// The first guess of a compare-and-swap may reach it through memory.
// run: kernel=guesses global=8 local=4 sums=float[2]
// expect: sums == [8, 8]
kernel void guesses(global Number *sums) {
  volatile Number seen;
  Number copied, sum;
  do {
    seen.value = sums[0].value;
    sum.value = seen.value + 1;
  } while (atomic_cmpxchg(&sums[0].bits, seen.bits, sum.bits) != seen.bits);
  do {
    copied = sums[1];
    sum.value = copied.value + 1;
  } while (atomic_cmpxchg(&sums[1].bits, copied.bits, sum.bits) != copied.bits);
}
