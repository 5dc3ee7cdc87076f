// Legalisation for x86-64: reduces machine form to the operations and types that instruction selection knows.

import type { Builder } from "../../../ir/core/builder.ts";
import { cloneFunc } from "../../../ir/core/clone.ts";
import type { Func, Value } from "../../../ir/core/module.ts";
import { type AtomicOperation, OPS } from "../../../ir/core/ops.ts";
import { isThreadOwned } from "../../../ir/core/types.ts";
import { expandAtomic } from "../../machine/legalise/atomics.ts";
import { EXPANDED, expandOperations } from "../../machine/legalise/expand.ts";
import { expandLaneOperation } from "../../machine/legalise/lanes.ts";
import { lowerSwitches } from "../../machine/legalise/lower-switches.ts";
import { splitWideVectors } from "../../machine/legalise/split-wide-vectors.ts";
import {
  gatherThroughWords,
  maskedLoadByGather,
  maskedStoreByBlend,
  maskedStoreByLanes,
  maskedStoreIfPartial,
  scatterByLanes,
} from "../../machine/legalise/vector-memory.ts";
import { vectorBytesOf, type X64Features } from "../features.ts";
import { expandComparison } from "./comparisons.ts";
import { expandConversion } from "./conversions.ts";
import { expandScalarInteger, expandVectorInteger } from "./integers.ts";

const HARDWARE_ATOMICS: ReadonlySet<AtomicOperation> = new Set([
  "load",
  "store",
  "exchange",
  "compareExchange",
  "add",
  "sub",
]);

export function legalise(original: Func, features: X64Features): Func {
  const fn = cloneFunc(original);
  lowerSwitches(fn);
  expandOperations(fn, (inst, build) => expand(inst, build, features));
  splitWideVectors(fn, vectorBytesOf(features));
  return fn;
}

function expand(inst: Value, build: Builder, features: X64Features): Value | undefined {
  const { form, effect } = OPS[inst.op];
  switch (form) {
    case "integer":
      return inst.type.lanes === 1 ? expandScalarInteger(inst, build) : expandVectorInteger(inst, build, features);
    case "compare":
      return inst.type.lanes === 1 ? undefined : expandComparison(inst, build, features);
    case "convert":
      return expandConversion(inst, build, features);
    case "special":
      return effect === "pure" ? expandLaneOperation(inst, build) : expandAccess(inst, build, features);
    default:
      return undefined;
  }
}

function expandAccess(inst: Value, build: Builder, { avx512 }: X64Features): Value | undefined {
  const { type, args } = inst;
  switch (inst.op) {
    case "gather":
      if (type.bits >= 32) return undefined;
      return gatherThroughWords(inst, build);
    case "scatter":
      return avx512 && args[2].type.bits >= 32 ? undefined : scatterByLanes(inst, build);
    case "maskedLoad":
      return avx512 || type.bits >= 32 ? undefined : maskedLoadByGather(inst, build);
    case "maskedStore":
      if (avx512) return undefined;
      // AVX2's masked store is many times slower than a plain one on AMD's processors.
      if (isThreadOwned(inst.attr.space)) return maskedStoreByBlend(inst, build);
      return maskedStoreIfPartial(inst, build, () =>
        args[1].type.bits < 32 ? maskedStoreByLanes(inst, build) : keep(inst, build),
      );
    case "atomic":
      return expandAtomic(inst, build, HARDWARE_ATOMICS);
    default:
      return undefined;
  }
}

function keep(inst: Value, build: Builder): Value {
  build.block.insts.push(inst);
  return EXPANDED;
}
