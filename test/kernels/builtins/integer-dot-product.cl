// cl_khr_integer_dot_product. As bytes, `a` is {255, 2, 3, 128} and `b` is {254, 1, 0, 255}.
// run: out=long[12] a=0x800302ff b=0xff0001fe
// expect: out == [97412, 132, -636, -32892, 97412, 132, -636, -32892, 4294967295, 2147483647, -2147483648, -32890]
kernel void dots(global long *out, uint a, uint b) {
  out[0] = dot(as_uchar4(a), as_uchar4(b));
  out[1] = dot(as_char4(a), as_char4(b));
  out[2] = dot(as_uchar4(a), as_char4(b));
  out[3] = dot(as_char4(a), as_uchar4(b));
  out[4] = dot_4x8packed_uu_uint(a, b);
  out[5] = dot_4x8packed_ss_int(a, b);
  out[6] = dot_4x8packed_us_int(a, b);
  out[7] = dot_4x8packed_su_int(a, b);
  out[8] = dot_acc_sat(as_uchar4(a), as_uchar4(b), UINT_MAX - 5);
  out[9] = dot_acc_sat_4x8packed_ss_int(a, b, INT_MAX - 5);
  out[10] = dot_acc_sat_4x8packed_us_int(a, b, INT_MIN + 5);
  out[11] = dot_acc_sat(as_char4(a), as_uchar4(b), 2);
}
