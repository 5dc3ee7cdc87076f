// A load from a `constant` buffer stays ahead of a store to the same buffer.
// run: global=64 local=32 out=int[256](5) in=@out tripled=int[256]
// expect: tripled == (15)
kernel void in_place(global int4 *out, constant int4 *in, global int4 *tripled) {
  int i = get_global_id(0);
  int4 v = in[i];
  out[i] = 0;
  tripled[i] = v * 3;
}
