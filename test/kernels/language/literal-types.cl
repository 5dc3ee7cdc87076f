// A literal takes the first type that holds it (C99 §6.4.4), and a float is rounded once.
// run: out=long[12] bits=uint[5]
// expect: out == [4, 8, 4, 8, 1, 0, 8, 5, -1, 10, 4, 2]
// expect: bits == [0x3f800001, 0x00000001, 0x40500000, 0x7f7fffff, 0x3f800002]
kernel void literals(global long *out, global uint *bits) {
  out[0] = sizeof(2147483647);
  out[1] = sizeof(2147483648);
  out[2] = sizeof(0x80000000);
  out[3] = sizeof(1l);
  out[4] = -2147483648 < 0;
  out[5] = -0x80000000 < 0;
  out[6] = 010;
  out[7] = 0b101;
  out[8] = '\xff';
  out[9] = '\n';
  out[10] = sizeof("a" "\0b");
  out[11] = sizeof(1.0h);
  // Just above a tie, which rounding to double first would land on.
  bits[0] = as_uint(1.000000059604644775390625000000001f);
  bits[1] = as_uint(0x1p-149f);
  bits[2] = as_uint(0x1.ap1f);
  bits[3] = as_uint(FLT_MAX);
  bits[4] = as_uint(0x1.000003p0f);
}
