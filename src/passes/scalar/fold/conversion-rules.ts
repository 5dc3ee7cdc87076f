// Peephole rules for conversions: cancels and combines chains of them.

import { undef, type Value } from "../../../ir/core/module.ts";
import { foldNarrowing } from "./float-rules.ts";
import type { Folder } from "./folder.ts";
import { isExtension, isSmallInteger } from "./patterns.ts";
import { fitsSigned, fitsUnsigned } from "./ranges.ts";

export function foldConversion(inst: Value, build: Folder): Value | undefined {
  const [from] = inst.args;
  switch (inst.op) {
    case "sext":
    case "zext":
      return foldExtension(inst, build);
    case "trunc":
      return foldTruncation(inst, build);
    case "sitofp":
    case "uitofp": {
      if (isExtension(from) && from.args[0].type.bits === 32 && (from.op === "zext" || inst.op === "sitofp")) {
        return build.convert(from.op === "zext" ? "uitofp" : "sitofp", from.args[0], inst.type);
      }
      // Processors convert signed integers in one instruction, and unsigned ones in several.
      const isSignedToo = inst.op === "uitofp" && build.ranges.isNonNegative(from);
      return isSignedToo ? build.convert("sitofp", from, inst.type) : undefined;
    }
    case "fconvert":
      return inst.type.bits === 32 ? foldNarrowing(from, build) : undefined;
    case "ptrtoint":
      return from.op === "inttoptr" ? from.args[0] : undefined;
    case "inttoptr":
      return from.op === "ptrtoint" ? from.args[0] : undefined;
    default:
      return undefined;
  }
}

function foldExtension({ op, type, attr, args: [from] }: Value, build: Folder): Value | undefined {
  // These rules would drop the mark of an index.
  if (attr !== undefined) return undefined;
  if (from.op === "zext" || (from.op === "sext" && op === "sext")) return build.convert(from.op, from.args[0], type);
  if (from.type.bits === 1) return undefined;

  if (from.op === "trunc" && !isSmallInteger(type)) {
    const [original] = from.args;
    const fits = op === "sext" ? fitsSigned : fitsUnsigned;
    if (fits(build.ranges.of(original), from.type.bits)) return build.resize(original, type, op === "sext");
    if (op === "zext" && original.type === type && isSmallInteger(from.type)) {
      return build.op("and", original, 2 ** from.type.bits - 1);
    }
  }
  return op === "sext" && build.ranges.isNonNegative(from) ? build.convert("zext", from, type) : undefined;
}

function foldTruncation({ type, args: [from] }: Value, build: Folder): Value | undefined {
  if (from.op === "trunc") return build.convert("trunc", from.args[0], type);
  if (isExtension(from)) {
    const [original] = from.args;
    if (original.type === type) return original;
    if (isSmallInteger(type) && original.type.bits < 32) return undefined;
    return build.resize(original, type, from.op === "sext");
  }
  if (from.op === "and" && from.args[1].op === "const") {
    const keepsAll = BigInt.asIntN(type.bits, from.args[1].attr as bigint) === -1n;
    if (keepsAll) return build.convert("trunc", from.args[0], type);
  }
  return undefined;
}

export function foldBitcast({ type, args: [from] }: Value, build: Folder): Value | undefined {
  if (from.type === type) return from;
  if (from.op === "undef") return undef(type);
  return from.op === "bitcast" ? build.convert("bitcast", from.args[0], type) : undefined;
}
