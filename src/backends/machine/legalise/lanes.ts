// Reduces the operations on masks, on single lanes and on lanes of other widths to a few that targets select.

import type { Builder } from "../../../ir/core/builder.ts";
import { constant, FALSE, isLiteral, TRUE, type Value } from "../../../ir/core/module.ts";
import type { PlainOp } from "../../../ir/core/ops.ts";
import { I32, withLanes } from "../../../ir/core/types.ts";
import { laneNumbers } from "./expand.ts";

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
      if (first.op === "const") return constant(type, first.attr);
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

/** A vector goes between 64-bit lanes and those of 8 or 16 bits by way of 32. */
export function expandResize({ op, type, args: [source] }: Value, build: Builder): Value | undefined {
  const isVector = type.lanes > 1;
  const throughWords = (step: PlainOp): Value =>
    build.convert(step, build.convert(step, source, withLanes(I32, type.lanes)), type);
  switch (op) {
    case "sext":
    case "zext":
      if (source.op === "const")
        return constant(type, (op === "sext" ? BigInt.asIntN : BigInt.asUintN)(source.type.bits, BigInt(source.attr)));
      if (!isVector) return undefined;
      if (source.type.bits === 1)
        return op === "zext" ? build.select(source, constant(type, 1), constant(type, 0)) : undefined;
      return source.type.bits < 32 && type.bits === 64 ? throughWords(op) : undefined;
    case "trunc":
      return isVector && source.type.bits === 64 && type.bits < 32 ? throughWords(op) : undefined;
    default:
      return undefined;
  }
}
