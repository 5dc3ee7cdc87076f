// Expands the comparisons that AVX2 lacks.

import type { Builder } from "../../../ir/core/builder.ts";
import { constant, integerValue, type Value } from "../../../ir/core/module.ts";
import type { X64Features } from "../features.ts";

/** Compares masks by `xor` and, for AVX2, integer vectors by `eq` and `slt`. Selection usually absorbs the negations. */
export function expandComparison(
  { op, args: [a, b] }: Value,
  build: Builder,
  features: X64Features,
): Value | undefined {
  const { type } = a;
  if (type.bits === 1) return build.op("xor", a, op === "eq" ? build.not(b) : b);
  if (features.avx512) return undefined;
  const signBit = 1n << BigInt(type.bits - 1);
  const flipped = (value: Value): Value => {
    const known = integerValue(value);
    return known === undefined ? build.op("xor", value, signBit) : constant(type, known ^ signBit);
  };
  switch (op) {
    case "ne":
      return build.not(build.op("eq", a, b));
    case "sle":
      return build.not(build.op("slt", b, a));
    case "ule":
      return type.bits === 32 ? build.op("eq", build.op("umin", a, b), a) : build.op("sle", flipped(a), flipped(b));
    case "ult":
      return type.bits === 32 ? build.not(build.op("ule", b, a)) : build.op("slt", flipped(a), flipped(b));
    default:
      return undefined;
  }
}
