// Which typed arrays may be passed for a pointer.

import type { ScalarName, SourceType } from "../ir/core/debug.ts";

/** The arrays that hold each type, the best match first. Signs may differ, as between pointers in C. */
const ARRAYS_FOR: Readonly<Record<ScalarName, readonly string[]>> = {
  bool: ["Uint8Array", "Int8Array"],
  char: ["Int8Array", "Uint8Array", "Uint8ClampedArray"],
  uchar: ["Uint8Array", "Int8Array", "Uint8ClampedArray"],
  short: ["Int16Array", "Uint16Array"],
  ushort: ["Uint16Array", "Int16Array"],
  int: ["Int32Array", "Uint32Array"],
  uint: ["Uint32Array", "Int32Array"],
  long: ["BigInt64Array", "BigUint64Array"],
  ulong: ["BigUint64Array", "BigInt64Array"],
  "long long": ["BigInt64Array", "BigUint64Array"],
  "unsigned long long": ["BigUint64Array", "BigInt64Array"],
  half: ["Uint16Array", "Float16Array"],
  float: ["Float32Array"],
  double: ["Float64Array"],
};

/** Undefined if any will do, as for structs and `void *`. */
export function arraysFor(pointer: SourceType): { scalar: ScalarName; names: readonly string[] } | undefined {
  let type = pointer.kind === "pointer" ? pointer.pointee : pointer;
  while (type.kind === "array") type = type.element;
  if (type.kind !== "scalar" && type.kind !== "vector") return undefined;
  return { scalar: type.scalar, names: ARRAYS_FOR[type.scalar] };
}
