// An unsigned index wraps at 32 bits before it becomes an address, in lanes that are active and in lanes that are not.
// run: kernel=previous global=64 local=64 in=int[63](i + 1) out=int[64]
// expect: out == (i)
// run: kernel=next global=64 local=64 in=int[65](i) out=int[64] start=0xffffffff
// expect: out == (2 * i + 1)
// run: kernel=shifted global=64 local=64 in=int[61](i + 1) out=int[64] by=3
// expect: out == (i < 3 ? 0 : i - 2)
// run: kernel=members global=32 local=32 in=int[160](i) at=uint[32](31 - i) out=int[32]
// expect: out == (3 * (5 * (31 - i) + 2))
// run: kernel=walk global=32 local=32 in=int[97](i) out=int[32] start=1 pitch=32
// expect: out == (3 * i + 99)
kernel void previous(global const int *in, global int *out) {
  uint i = get_global_id(0);
  out[i] = i > 0 ? in[i - 1] : 0;
}

kernel void next(global const int *in, global int *out, uint start) {
  uint i = start + get_global_id(0);
  out[get_global_id(0)] = in[i + 1] + in[i + 2];
}

kernel void shifted(global const int *in, global int *out, uint by) {
  uint i = get_global_id(0) - by;
  out[get_global_id(0)] = i < 61 ? in[i] : 0;
}

typedef struct { int a, b, c, d, e; } Record;

kernel void members(global const Record *in, global const uint *at, global int *out) {
  uint i = at[get_global_id(0)];
  global const int *words = (global const int *)in;
  out[get_global_id(0)] = in[i].c + in[(int)i].c + words[(size_t)i * 5 + 2];
}

kernel void walk(global const int *in, global int *out, int start, int pitch) {
  int sum = 0;
  for (global const int *p = in + ((int)get_global_id(0) + start); p < in + 97; p += pitch) sum += *p;
  out[get_global_id(0)] = sum;
}
