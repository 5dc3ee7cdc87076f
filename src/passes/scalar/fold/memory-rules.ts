// Pointer steps, reads of constant data, and accesses whose mask is known.

import { constant, integerValue, isAllOnes, undef, type Value, type Variable } from "../../../ir/core/module.ts";
import { I64, integerType, scalarOf, sizeBytes, type Type, VOID } from "../../../ir/core/types.ts";
import type { Folder } from "./folder.ts";
import { isSmallInteger, isZero } from "./patterns.ts";
import { splatValue } from "./vector-rules.ts";

/** A pointer or an `i32` address, as the constant number of bytes that it lies past another. */
export interface Displaced {
  readonly base: Value;
  readonly offsetBytes: number;
}

/** Folding keeps real chains shorter than this. */
const MAX_STEPS = 64;

export function splitOffset(address: Value): Displaced {
  let base = address;
  let offsetBytes = 0;
  for (let steps = 0; steps < MAX_STEPS; steps++) {
    if (base.op === "ptradd" || base.op === "add") {
      const index = integerValue(base.args[1]);
      if (index === undefined) break;
      const total = offsetBytes + Number(index) * (base.op === "ptradd" ? base.attr.scaleBytes : 1);
      if (Math.abs(total) >= 2 ** 30) break;
      offsetBytes = total;
    } else if (base.op !== "spaceCast") break;
    base = base.args[0];
  }
  return { base, offsetBytes };
}

export function foldMemory(inst: Value, build: Folder): Value | undefined {
  const { args } = inst;
  switch (inst.op) {
    case "ptradd":
      return foldStep(args[0], args[1], inst.attr.scaleBytes, build);
    case "spaceCast": {
      const [from] = args;
      if (from.op === "const") return from;
      return from.op === "spaceCast" && from.attr.from === inst.attr.to ? from.args[0] : undefined;
    }
    case "load":
      return inst.attr.space === "constant" && !inst.attr.volatile
        ? readConstant(args[0], inst.type, build)
        : undefined;
    case "gather": {
      const [base, indices, mask] = args;
      const index = inst.attr.volatile || isSmallInteger(inst.type) ? undefined : splatValue(indices);
      if (!index || !isAllOnes(mask)) return undefined;
      const { scaleBytes, ...access } = inst.attr;
      const address = build.op("add", base, build.op("mul", build.resize(index, base.type, true), scaleBytes));
      return build.splat(build.load(scalarOf(inst.type), address, access), inst.type.lanes);
    }
    case "scatter":
      return isZero(args[3]) ? undef(VOID) : undefined;
    case "maskedLoad":
      return isAllOnes(args[1]) ? build.load(inst.type, args[0], inst.attr) : undefined;
    case "maskedStore":
      if (isAllOnes(args[2])) return build.emit("store", VOID, [args[0], args[1]], inst.attr);
      return isZero(args[2]) ? undef(VOID) : undefined;
    default:
      return undefined;
  }
}

/** Leaves at most one constant step in a chain, and puts it last. */
function foldStep(pointer: Value, index: Value, scaleBytes: number, build: Folder): Value | undefined {
  if (isZero(index) || scaleBytes === 0) return pointer;
  if (pointer.op !== "ptradd") return undefined;
  const earlier = integerValue(pointer.args[1]);
  if (earlier === undefined) return undefined;

  const step = (base: Value, count: Value, scale: number): Value =>
    build.emit("ptradd", pointer.type, [base, count], { scaleBytes: scale });
  const earlierBytes = earlier * BigInt(pointer.attr.scaleBytes);
  const later = integerValue(index);
  if (later === undefined) return step(step(pointer.args[0], index, scaleBytes), constant(I64, earlierBytes), 1);
  return step(pointer.args[0], constant(I64, earlierBytes + later * BigInt(scaleBytes)), 1);
}

function readConstant(address: Value, type: Type, build: Folder): Value | undefined {
  const { base, offsetBytes } = splitOffset(address);
  if (base.op !== "address" || type.lanes > 1) return undefined;
  const variable: Variable = base.attr;
  const end = offsetBytes + sizeBytes(type);
  if (variable.space !== "constant" || !variable.initializer) return undefined;
  if (offsetBytes < 0 || end > variable.sizeBytes) return undefined;

  const { bytes, relocations } = variable.initializer;
  if (type.element === "ptr" || relocations.length > 0) return undefined;
  let bits = 0n;
  for (let at = end - 1; at >= offsetBytes; at--) bits = (bits << 8n) | BigInt(bytes[at] ?? 0);
  return build.convert("bitcast", constant(integerType(type.bits), bits), type);
}
