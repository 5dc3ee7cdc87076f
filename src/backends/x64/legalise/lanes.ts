// Expands the comparisons that AVX2 lacks, and the operations on lanes that selection has no pattern for.

import type { Builder } from "../../../ir/core/builder.ts";
import { constant, FALSE, integerValue, isLiteral, TRUE, type Value } from "../../../ir/core/module.ts";
import { I32, withLanes } from "../../../ir/core/types.ts";
import { laneNumbers } from "../../machine/legalise/expand.ts";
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

export function expandLaneOperation(inst: Value, build: Builder): Value | undefined {
  const { type, args } = inst;
  const [first, second, third] = args;
  const isMask = type.bits === 1;
  const asWords = (mask: Value): Value => build.convert("sext", mask, withLanes(I32, mask.type.lanes));
  switch (inst.op) {
    case "select":
      if (type.lanes === 1) return undefined;
      if (first.type.lanes === 1) return build.select(build.splat(first, type.lanes), second, third);
      return isMask
        ? build.op("or", build.op("and", first, second), build.op("and", build.not(first), third))
        : undefined;
    case "insert": {
      const lane = build.vector(laneNumbers(type.lanes).map((index) => (index === inst.attr ? TRUE : FALSE)));
      return build.select(lane, build.splat(second, type.lanes), first);
    }
    case "extract":
      if (first.op === "splat" || first.op === "vector") return first.args[first.op === "splat" ? 0 : inst.attr];
      return isMask
        ? build.op("ne", build.op("and", build.emit("laneBits", I32, args, undefined), 1 << inst.attr), 0)
        : undefined;
    case "vector":
      return isMask && !args.every(isLiteral) ? build.op("ne", build.vector(args.map(asWords)), 0) : undefined;
    case "shuffle":
      return isMask
        ? build.op("ne", build.emit("shuffle", withLanes(I32, type.lanes), args.map(asWords), inst.attr), 0)
        : undefined;
    default:
      return undefined;
  }
}
