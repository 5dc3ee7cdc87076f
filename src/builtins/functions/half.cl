// Conversions between a half's bits and the wider formats, without branches.

float __half_to_float(ushort bits) {
  uint magnitude = bits & 0x7fffu;
  uint sign = (bits & 0x8000u) << 16;
  // Moving the fields into place leaves only the exponent's bias to correct.
  uint rebiased = (magnitude << 13) + (magnitude >= 0x7c00u ? 224u << 23 : 112u << 23);
  uint subnormal = as_uint((float)(int)magnitude * 0x1p-24f);
  return as_float(sign | (magnitude < 0x400u ? subnormal : rebiased));
}

// To nearest, ties to even.
ushort __float_to_half(float x) {
  uint magnitude = as_uint(x) & 0x7fffffffu;
  uint sign = (as_uint(x) >> 16) & 0x8000u;
  uint normal = (magnitude - (112u << 23) + 0xfffu + ((magnitude >> 13) & 1u)) >> 13;
  // Floats near 0.5 are spaced as subnormal halves are, so the addition does the rounding.
  uint subnormal = as_uint(as_float(magnitude) + 0.5f) - 0x3f000000u;
  uint finite = magnitude < (113u << 23) ? subnormal : min(normal, 0x7c00u);
  uint nan = 0x7e00u | ((magnitude >> 13) & 0x3ffu);
  return sign | (magnitude > 0x7f800000u ? nan : finite);
}

// Rounds to odd: an inexact result has its last bit set. Rounding that again to a format at least
// two bits narrower gives the same as rounding once, in every mode.
float __double_to_odd_float(double x) {
  float nearest = (float)x;
  double back = nearest;
  uint overshot = fabs(back) > fabs(x);
  uint inexact = (back < x) | (back > x);
  return as_float((as_uint(nearest) - overshot) | inexact);
}

ushort __double_to_half(double x) {
  return __float_to_half(__double_to_odd_float(x));
}
