// Checked arithmetic on operands of types A and B, for a result of type R. WIDE holds the exact
// result, unless one of the three has 128 bits; then it is unsigned, and holds the result's low bits.

WIDE __wide_result(A a, B b) {
  return IS_PRODUCT ? (WIDE)a * (WIDE)b : IS_DIFFERENCE ? (WIDE)a - (WIDE)b : (WIDE)a + (WIDE)b;
}

R __wrapped_result(A a, B b) {
  return __wide_result(a, b);
}

bool __overflows(A a, B b) {
  WIDE exact = __wide_result(a, b);
  return (WIDE)(R)exact != exact;
}

// No wider type exists, so this works on signs and magnitudes.
bool __overflows_128(A a, B b) {
  WIDE x = a < 0 ? -(WIDE)a : a;
  WIDE y = b < 0 ? -(WIDE)b : b;
  bool signs_differ = (a < 0) != ((b < 0) != IS_DIFFERENCE);
  #if IS_PRODUCT
  WIDE magnitude = x * y;
  bool carries = (x | y) >> 64 != 0 && x != 0 && magnitude / x != y;
  bool is_negative = signs_differ;
  #else
  WIDE magnitude = !signs_differ ? x + y : x < y ? y - x : x - y;
  bool carries = !signs_differ && magnitude < x;
  bool is_negative = (a < 0) != (signs_differ && x < y);
  #endif
  R wrapped = __wrapped_result(a, b);
  return carries || (wrapped < 0 ? -(WIDE)wrapped : wrapped) != magnitude || (magnitude != 0 && (wrapped < 0) != is_negative);
}
