// Conversions to floating point that do not round to nearest. `direction` is 1 for towards
// +infinity, -1 for towards -infinity and 0 for towards zero. Each finds a neighbour of the exact
// value, then moves by one unit in the last place if that is on the wrong side.

int __rounds_away_from_zero(int is_negative, int direction) {
  return is_negative ? direction < 0 : direction > 0;
}

float __double_to_float_directed(double x, int direction) {
  float nearest = (float)x;
  int too_small = fabs((double)nearest) < fabs(x);
  int too_large = fabs((double)nearest) > fabs(x);
  return as_float(as_int(nearest) + (__rounds_away_from_zero(x < 0, direction) ? too_small : -too_large));
}

ushort __float_to_half_directed(float x, int direction) {
  ushort nearest = __float_to_half(x);
  float magnitude = __half_to_float(nearest & 0x7fff);
  int too_small = magnitude < fabs(x);
  int too_large = magnitude > fabs(x);
  return nearest + (__rounds_away_from_zero(x < 0, direction) ? too_small : -too_large);
}

// From the integer type SOURCE, whose unsigned counterpart is MAGNITUDE.
T __integer_to_float_directed(SOURCE x, int direction) {
  MAGNITUDE magnitude = abs(x);
  int precision = BITS == 32 ? FLT_MANT_DIG : DBL_MANT_DIG;
  int surplus = max(8 * (int)sizeof(x) - (int)clz(magnitude) - precision, 0);
  MAGNITUDE kept = magnitude >> surplus << surplus;
  U step = __rounds_away_from_zero(x < 0, direction) & (kept != magnitude);
  T rounded = AS_T(AS_U((T)kept) + step);
  return x < 0 ? -rounded : rounded;
}
