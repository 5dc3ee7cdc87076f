// The typed array that holds each scalar type of OpenCL C. A `half` is held as its bits, and a `long long`
// as two elements.

import type { ScalarName } from "./debug.ts";

export const SCALAR_ARRAYS = {
  bool: Uint8Array,
  char: Int8Array,
  uchar: Uint8Array,
  short: Int16Array,
  ushort: Uint16Array,
  int: Int32Array,
  uint: Uint32Array,
  long: BigInt64Array,
  ulong: BigUint64Array,
  "long long": BigInt64Array,
  "unsigned long long": BigUint64Array,
  half: Uint16Array,
  float: Float32Array,
  double: Float64Array,
} as const satisfies Record<ScalarName, unknown>;
