// A pointer that is read from a promoted variable points elsewhere, so a store through it stays.
// run: out=int[2]
// expect: out == [7, 8]
kernel void store_at_constant_offset(global int *out) {
  *out = 7;
  out[1] = 8;
}
