// Legalisation for AArch64: reduces machine form to the operations and types that instruction selection knows.
// An intrinsic here is named after its row in encodings.ts.

import type { Builder } from "../../ir/core/builder.ts";
import { cloneFunc } from "../../ir/core/clone.ts";
import type { Func, Value } from "../../ir/core/module.ts";
import { type AtomicOperation, OPS } from "../../ir/core/ops.ts";
import { F64, I64, isThreadOwned, withLanes } from "../../ir/core/types.ts";
import { expandAtomic } from "../machine/legalise/atomics.ts";
import { expandOperations, intrinsic } from "../machine/legalise/expand.ts";
import {
  maskShiftCount,
  minOrMaxBySelect,
  multiplyHighByWidening,
  rotateByShifts,
  safeDivisor,
  scalarise,
  trailingZeroMask,
} from "../machine/legalise/integers.ts";
import { expandLaneOperation, expandResize } from "../machine/legalise/lanes.ts";
import { lowerSwitches } from "../machine/legalise/lower-switches.ts";
import { splitWideVectors } from "../machine/legalise/split-wide-vectors.ts";
import {
  gatherByLanes,
  maskedLoadByGather,
  maskedStoreByBlend,
  maskedStoreByLanes,
  maskedStoreIfPartial,
  scatterByLanes,
} from "../machine/legalise/vector-memory.ts";
import { matchExtendedProduct } from "../patterns.ts";
import { VECTOR_BYTES } from "./select/representation.ts";

/** A minimum or maximum is a loop of `compareExchange` instead, which seldom has to store. */
// biome-ignore format: a short list
const HARDWARE_ATOMICS: ReadonlySet<AtomicOperation> = new Set([
  "load", "store", "exchange", "compareExchange", "add", "sub", "and", "or", "xor",
]);

export function legalise(original: Func): Func {
  const fn = cloneFunc(original);
  lowerSwitches(fn);
  expandOperations(fn, expand);
  splitWideVectors(fn, VECTOR_BYTES);
  return fn;
}

function expand(inst: Value, build: Builder): Value | undefined {
  const { op, type, args } = inst;
  const { form, effect } = OPS[op];
  switch (form) {
    case "integer":
      return type.lanes === 1 ? expandScalarInteger(inst, build) : expandVectorInteger(inst, build);
    case "compare":
      if (type.lanes === 1 || (op !== "ne" && op !== "fne")) return undefined;
      return build.not(build.op(op === "ne" ? "eq" : "feq", args[0], args[1]));
    case "convert":
      return expandConversion(inst, build);
    case "special":
      return effect === "pure" ? expandLaneOperation(inst, build) : expandAccess(inst, build);
    default:
      return undefined;
  }
}

function expandScalarInteger(inst: Value, build: Builder): Value | undefined {
  const { op, type, args } = inst;
  switch (op) {
    case "sdiv":
    case "udiv":
      return intrinsic(build, op, type, args[0], safeDivisor(inst, build));
    case "srem":
    case "urem": {
      const divisor = safeDivisor(inst, build);
      const quotient = intrinsic(build, op === "srem" ? "sdiv" : "udiv", type, args[0], divisor);
      return intrinsic(build, "msub", type, quotient, divisor, args[0]);
    }
    case "smin":
    case "smax":
    case "umin":
    case "umax":
      return minOrMaxBySelect(inst, build);
    case "smulhi":
    case "umulhi":
      return type.bits === 64 ? undefined : multiplyHighByWidening(inst, build);
    case "ctz":
      return build.op("clz", intrinsic(build, "rbit", type, args[0]));
    default:
      return undefined;
  }
}

function expandVectorInteger(inst: Value, build: Builder): Value | undefined {
  const { op, type, args } = inst;
  const isWide = type.bits === 64;
  switch (op) {
    case "mul": {
      const product = matchExtendedProduct(inst);
      if (product) return intrinsic(build, product.signed ? "v.smull" : "v.umull", type, ...product.factors);
      return isWide ? scalarise(inst, build) : undefined;
    }
    case "smulhi":
    case "umulhi": {
      if (isWide) return scalarise(inst, build);
      const product = intrinsic(build, op === "smulhi" ? "v.smull" : "v.umull", withLanes(I64, type.lanes), ...args);
      return build.convert("trunc", build.op("lshr", product, 32), type);
    }
    case "sdiv":
    case "udiv":
    case "srem":
    case "urem":
      return scalarise(inst, build);
    case "smin":
    case "smax":
    case "umin":
    case "umax":
      return isWide ? minOrMaxBySelect(inst, build) : undefined;
    case "shl":
    case "lshr":
    case "ashr":
      return maskShiftCount(inst, build);
    case "rotl":
      return rotateByShifts(inst, build);
    case "clz":
      return isWide ? scalarise(inst, build) : undefined;
    case "ctz":
      return build.op("popcount", trailingZeroMask(args[0], build));
    default:
      return undefined;
  }
}

/** The instructions saturate as the IR does, but a vector one converts only between lanes of one width. */
function expandConversion(inst: Value, build: Builder): Value | undefined {
  const { op, type, args } = inst;
  const [source] = args;
  const isLegal = type.lanes === 1 || type.bits === source.type.bits;
  const [longs, doubles] = [withLanes(I64, type.lanes), withLanes(F64, type.lanes)];
  switch (op) {
    case "sitofp":
    case "uitofp":
      if (isLegal) return undefined;
      // By way of a double, a 64-bit integer would be rounded twice.
      if (type.bits === 32) return scalarise(inst, build);
      return build.convert(op, build.resize(source, longs, op === "sitofp"), type);
    case "fptosi":
    case "fptoui":
      if (isLegal) return undefined;
      if (type.bits === 64) return build.convert(op, build.convert("fconvert", source, doubles), type);
      return intrinsic(build, op === "fptosi" ? "v.sqxtn" : "v.uqxtn", type, build.convert(op, source, longs));
    default:
      return expandResize(inst, build);
  }
}

/** NEON has no masked or indexed access, so each is done lane by lane unless all lanes are active. */
function expandAccess(inst: Value, build: Builder): Value | undefined {
  switch (inst.op) {
    case "gather":
      return gatherByLanes(inst, build, intrinsic(build, "mov.sp", I64));
    case "scatter":
      return scatterByLanes(inst, build);
    case "maskedLoad":
      return maskedLoadByGather(inst, build);
    case "maskedStore":
      if (isThreadOwned(inst.attr.space)) return maskedStoreByBlend(inst, build);
      return maskedStoreIfPartial(inst, build, () => maskedStoreByLanes(inst, build));
    case "atomic":
      return expandAtomic(inst, build, HARDWARE_ATOMICS);
    default:
      return undefined;
  }
}
