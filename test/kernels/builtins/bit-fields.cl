// cl_khr_extended_bit_ops, with counts of none and all of the bits.
// run: kernel=fields out=long[12] x=0x12345678 b=0xb4
// expect: out == [0x1234ff78, 0x12345678, -1, 0x56, 0x12345678, 0, -8, -5, 0xb0, 0x2d, 0x1e6a2c48, -1]
kernel void fields(global long *out, int x, uchar b) {
  out[0] = bitfield_insert(x, -1, 8, 8);
  out[1] = bitfield_insert(x, -1, 32, 0);
  out[2] = bitfield_insert((long)x, -1l, 0, 64);
  out[3] = bitfield_extract_unsigned(x, 8, 8);
  out[4] = bitfield_extract_unsigned((uint2)x, 0, 32).y;
  out[5] = bitfield_extract_signed(x, 3, 0);
  out[6] = bitfield_extract_signed((uint)x, 0, 4);
  out[7] = bitfield_extract_signed(b, 4, 4);
  out[8] = bitfield_insert((uchar3)b, (uchar3)8, 0, 3).z;
  out[9] = bit_reverse((char)b);
  out[10] = bit_reverse((int4)x).w;
  out[11] = bitfield_extract_signed(-(long)x, 63, 1);
}

// A program that is older than the extension may have its own function of one of these names.
short bit_reverse(short x);

// run: kernel=own out=long[1]
// expect: out == [7]
kernel void own(global long *out) { out[0] = bit_reverse((short)6); }

short bit_reverse(short x) { return x + 1; }
