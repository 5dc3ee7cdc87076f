// Expands the conversions that x86-64 has no instruction for, or whose instruction does not saturate.

import type { Builder } from "../../../ir/core/builder.ts";
import { constant, type Value } from "../../../ir/core/module.ts";
import { I32, I64, type Type } from "../../../ir/core/types.ts";
import { intrinsic } from "../../machine/legalise/expand.ts";
import { scalarise } from "../../machine/legalise/integers.ts";
import { expandResize } from "../../machine/legalise/lanes.ts";
import type { X64Features } from "../features.ts";

export function expandConversion(inst: Value, build: Builder, features: X64Features): Value | undefined {
  const { op, type } = inst;
  switch (op) {
    case "sitofp":
    case "uitofp":
      return features.avx512 ? undefined : toFloatWithoutAvx512(inst, build);
    case "fptosi":
    case "fptoui":
      return type.lanes > 1 && type.bits === 64 && !features.avx512
        ? scalarise(inst, build)
        : saturate(inst, build, features);
    default:
      return expandResize(inst, build);
  }
}

/** The instructions give the most negative integer, or for unsigned ones the greatest, if the result is out of range. */
function saturate({ op, type, args: [source] }: Value, build: Builder, features: X64Features): Value {
  const isSigned = op === "fptosi";
  const valueBits = type.bits - Number(isSigned);
  let result = truncateInRange(source, type, isSigned, build, features);
  if (isSigned || !features.avx512) {
    const isTooLarge = build.op("fle", constant(source.type, 2 ** valueBits), source);
    result = build.select(isTooLarge, constant(type, (1n << BigInt(valueBits)) - 1n), result);
  }
  const isUsable = isSigned ? build.op("feq", source, source) : build.op("flt", constant(source.type, 0), source);
  return build.select(isUsable, result, constant(type, 0));
}

/** Converts towards zero. The result is right only if it fits `type`. */
export function truncateInRange(
  source: Value,
  type: Type,
  isSigned: boolean,
  build: Builder,
  features: X64Features,
): Value {
  const from = source.type;
  if (isSigned || features.avx512) {
    const float = `${from.lanes === 1 ? "s" : "p"}${from.bits === 64 ? "d" : "s"}`;
    const integer = from.lanes === 1 ? "si" : type.bits === 64 ? "qq" : "dq";
    return intrinsic(build, `vcvtt${float}2${isSigned ? "" : "u"}${integer}`, type, source);
  }
  if (type === I32) return build.convert("trunc", truncateInRange(source, I64, true, build, features), I32);
  // The signed conversion overflows to just the top bit, and the rest then comes from converting the excess.
  const excess = truncateInRange(build.op("fsub", source, 2 ** (type.bits - 1)), type, true, build, features);
  const whole = truncateInRange(source, type, true, build, features);
  return build.op("or", whole, build.op("and", excess, build.op("ashr", whole, type.bits - 1)));
}

function toFloatWithoutAvx512(inst: Value, build: Builder): Value | undefined {
  const { type } = inst;
  const [source] = inst.args;
  const isSigned = inst.op === "sitofp";
  const convert = (value: Value): Value => build.convert("sitofp", value, type);
  if (type.lanes > 1 && source.type.bits === 64)
    return type.bits === 64 ? wideToDouble(source, type, isSigned, build) : scalarise(inst, build);
  if (isSigned) return undefined;
  if (source.type === I32) return convert(build.convert("zext", source, I64));
  if (source.type === I64) {
    // Halving keeps the lowest bit as a sticky bit, so that the result is rounded only once.
    const halved = convert(build.op("or", build.op("lshr", source, 1), build.op("and", source, 1)));
    return build.select(build.op("slt", source, 0), build.op("fadd", halved, halved), convert(source));
  }
  if (type.bits === 64) return build.op("fadd", convert(build.op("xor", source, -(2 ** 31))), 2 ** 31);
  return build.op("fma", convert(build.op("lshr", source, 16)), 2 ** 16, convert(build.op("and", source, 0xffff)));
}

/** Each half goes into the significand of a power of two, which is taken off again exactly. Only their sum rounds. */
function wideToDouble(source: Value, type: Type, isSigned: boolean, build: Builder): Value {
  const [TWO_TO_52, TWO_TO_84] = [0x433n << 52n, 0x453n << 52n];
  const high = build.op("xor", build.op("lshr", source, 32), TWO_TO_84 | (isSigned ? 1n << 31n : 0n));
  const low = build.op("or", build.op("and", source, 0xffffffffn), TWO_TO_52);
  const bias = 2 ** 84 + (isSigned ? 2 ** 63 : 0) + 2 ** 52;
  return build.op(
    "fadd",
    build.op("fsub", build.convert("bitcast", high, type), bias),
    build.convert("bitcast", low, type),
  );
}
