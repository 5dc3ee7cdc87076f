// vload3 and vstore3 step by three elements, need only an element's alignment, and leave the fourth alone.
// run: global=2 in=short[8](i) out=short[8](-1)
// expect: out == [-1, 3, 2, 1, 6, 5, 4, -1]
kernel void triples(constant short *in, global short *out) {
  size_t i = get_global_id(0);
  vstore3(vload3(i, in + 1).zyx, i, out + 1);
}
