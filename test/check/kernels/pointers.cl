// Null and misaligned pointers. A misaligned access is still carried out.

// run: kernel=nulls missing=null out=int[1]
kernel void nulls(global int *missing, global int *out) {
  global int *chosen = *out ? out : 0;
  missing[100000] = 1; // finding: null-pointer
  *out = chosen[1]; // finding: null-pointer
  if (missing) *missing = 2;
}

// run: kernel=askew bytes=uchar[32] at=2
// expect: bytes[0..8] == [0, 0, 6, 0, 0, 0, 0, 0]
kernel void askew(global uchar *bytes, int at) {
  *(global int *)(bytes + at) = 5; // finding: misaligned
  atomic_inc((global int *)(bytes + at)); // finding: misaligned
  *(global int4 *)(bytes + 4 * at) = 0; // finding: misaligned
  vstore4((int4)0, 0, (global int *)(bytes + 4 * at));
  *(global short *)(bytes + 10 + at) = 0;
}
