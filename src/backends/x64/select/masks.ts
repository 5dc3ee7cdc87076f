// Selects vector comparisons, logic on masks, and `select`.

import { integerValue, type Value } from "../../../ir/core/module.ts";
import { OPS, type Op } from "../../../ir/core/ops.ts";
import { I32, integerType, type Type, typeOf } from "../../../ir/core/types.ts";
import { defined, InternalError } from "../../../support/assert.ts";
import type { VirtualRegister } from "../../machine/function.ts";
import { laneNumbers } from "../../machine/legalise/expand.ts";
import { constantLanes } from "../../machine/select/constants.ts";
import { complemented, isZeroBits, matchMinMax } from "../../patterns.ts";
import type { Modifiers } from "../instruction.ts";
import { isMaskable, selectBitwise, selectFma, selectMaskable, suffixOf, vectorSize } from "./arithmetic.ts";
import { bytesOf } from "./representation.ts";
import type { Selector } from "./selector.ts";
import { permuteWords } from "./shuffles.ts";

/** The immediate for operands in their order, and for them swapped. Flipping the bit `NEGATED` negates one. */
const PREDICATES: Partial<Record<Op, readonly [number, number]>> = {
  eq: [0, 0],
  ne: [4, 4],
  slt: [1, 6],
  ult: [1, 6],
  sle: [2, 5],
  ule: [2, 5],
  feq: [0, 0],
  fne: [4, 4],
  flt: [1, 14],
  fle: [2, 13],
};
const NEGATED = 4;

/** For an operation whose result is a vector of `i1`. */
export function selectMask(select: Selector, inst: Value): VirtualRegister {
  const { op, type, args } = inst;
  if (OPS[op].form === "compare") return compare(select, inst, type, false);
  switch (op) {
    case "and":
    case "or":
    case "xor":
      return select.features.avx512 ? maskLogic(select, inst) : selectBitwise(select, inst);
    case "splat":
      return broadcastCondition(select, args[0], type);
    case "shuffle":
      return type.lanes > args[0].type.lanes ? joinMasks(select, inst) : halfOfMask(select, inst, inst.attr[0] > 0);
    default:
      throw new InternalError(`cannot select '${op}' on ${type.name}`);
  }
}

/** For a result in a vector register. The condition is a mask, or a scalar if the result is a scalar float. */
export function selectSelect(select: Selector, inst: Value): VirtualRegister {
  const { type } = inst;
  const size = vectorSize(type);
  const extreme = matchMinMax(inst);
  if (extreme) return select.emit(`v${extreme.kind}${suffixOf(type)}`, type, size, [extreme.a, extreme.b]);
  const negated = complemented(inst.args[0]);
  const [condition, ifTrue, ifFalse] = negated ? [negated, inst.args[2], inst.args[1]] : inst.args;
  const mask = type.lanes === 1 ? scalarMask(select, condition, type) : condition;
  const width = type.bits === 64 ? "pd" : "ps";
  if (select.features.avx512) {
    const masking = { mask: select.register(mask) };
    const fused = type.lanes > 1 ? maskedOperation(select, ifTrue, ifFalse, masking) : undefined;
    if (fused !== undefined) return fused;
    if (isZeroBits(ifFalse)) return select.emit(`vmovu${width}`, type, size, [ifTrue], masking);
    return select.emit(`vblendm${width}`, type, size, [ifFalse, ifTrue], masking);
  }
  const known = constantLanes(condition);
  if (known && type.lanes > 1) {
    const words = laneNumbers(8).map(
      (word) => Number(known[Math.floor((word * type.lanes) / 8) % known.length]) << word,
    );
    return select.emit("vpblendd", type, size, [ifFalse, ifTrue], { immediate: words.reduce((a, b) => a | b) });
  }
  if (isZeroBits(ifFalse)) return select.emit("vpand", type, size, [mask, ifTrue]);
  if (isZeroBits(ifTrue)) return select.emit("vpandn", type, size, [mask, ifFalse]);
  return select.emit(`vblendv${width}`, type, size, [ifFalse, ifTrue, mask]);
}

/** Under AVX2 a mask always fills 32 bytes, so for `data` of 16 bytes its four lanes are narrowed to 32 bits. */
export function maskFor(select: Selector, mask: Value, data: Type): VirtualRegister {
  if (bytesOf(data) === 32) return select.register(mask);
  const known = constantLanes(mask)?.map((lane) => -lane);
  return known
    ? select.constant(integerType(32, 4), known)
    : permuteWords(select, mask, mask, [0, 2, 4, 6, 0, 2, 4, 6]);
}

/** Computes `ifTrue` under the write mask, if it is one instruction that nothing else needs. */
function maskedOperation(
  select: Selector,
  ifTrue: Value,
  ifFalse: Value,
  masking: Modifiers,
): VirtualRegister | undefined {
  if (!select.isAbsorbable(ifTrue)) return undefined;
  if (ifTrue.op === "fma" && ifTrue.args[2] === ifFalse) return selectFma(select, ifTrue, masking);
  if (!isMaskable(ifTrue)) return undefined;
  return selectMaskable(
    select,
    ifTrue,
    isZeroBits(ifFalse) ? masking : { ...masking, merge: select.register(ifFalse) },
  );
}

function compare(
  select: Selector,
  { op, args }: Value,
  result: Type,
  isNegated: boolean,
  mask?: VirtualRegister,
): VirtualRegister {
  const { type } = args[0];
  const [size, suffix] = [vectorSize(type), suffixOf(type)];
  const { avx512 } = select.features;
  // AVX2 has only these two for integers, and legalisation has reduced the others to them.
  if (!avx512 && !type.isFloat)
    return select.emit(`vpcmp${op === "eq" ? "eq" : "gt"}${suffix}`, result, size, args.toReversed());

  const swaps = args[0].op === "const" || (args[1].op !== "const" && select.foldableLoad(args[0]) !== undefined);
  const [a, b] = swaps ? args.toReversed() : args;
  const immediate = defined(PREDICATES[op])[Number(swaps)] ^ (isNegated ? NEGATED : 0);
  if (type.isFloat)
    return select.emit(`vcmp${suffix}${avx512 ? ".evex" : ""}`, result, size, [a, b], { immediate, mask });
  if ((op === "eq" || op === "ne") && integerValue(b) === 0n && a.op === "and" && select.isAbsorbable(a)) {
    return select.emit(`vptest${immediate === 0 ? "n" : ""}m${suffix}`, result, size, a.args, { mask });
  }
  return select.emit(`vpcmp${op[0] === "u" ? "u" : ""}${suffix}`, result, size, [a, b], { immediate, mask });
}

/** Logic in AVX-512 mask registers. A negation folds into a comparison's predicate, and an `and` into its write mask. */
function maskLogic(select: Selector, inst: Value): VirtualRegister {
  const { op, type, args } = inst;
  const width = type.lanes === 16 ? "w" : "b";
  const isComparison = (value: Value): boolean => OPS[value.op].form === "compare" && select.isAbsorbable(value);
  const negated = complemented(inst);
  if (negated)
    return isComparison(negated)
      ? compare(select, negated, type, true)
      : select.emit(`knot${width}`, type, 2, [negated]);
  if (op === "and") {
    for (const [own, other] of [args.toReversed(), args]) {
      const inverse = complemented(own);
      if (isComparison(own)) return compare(select, own, type, false, select.register(other));
      if (inverse && select.isAbsorbable(own) && isComparison(inverse))
        return compare(select, inverse, type, true, select.register(other));
      if (inverse) return select.emit(`kandn${width}`, type, 2, [inverse, other]);
    }
  }
  return select.emit(`k${op}${width}`, type, 2, args);
}

/** A mask whose lowest lane is a scalar condition, for selecting between floats of `type`. */
function scalarMask(select: Selector, condition: Value, type: Type): VirtualRegister {
  const { avx512 } = select.features;
  const result = avx512 ? typeOf("i1", 8) : integerType(32, 4);
  const compared = OPS[condition.op].form === "compare" ? condition.args[0].type : undefined;
  if (compared?.isFloat && (avx512 || compared.bits >= type.bits) && select.isLocal(condition)) {
    return compare(select, condition, result, false);
  }
  if (avx512) return select.emit("kmovb.in", result, 2, [condition]);
  return select.emit("vmovq", result, 16, [select.emit("neg", I32, 8, [condition])]);
}

function broadcastCondition(select: Selector, condition: Value, type: Type): VirtualRegister {
  const ones = select.emit("neg", I32, 4, [condition]);
  if (select.features.avx512) return select.emit(type.lanes === 16 ? "kmovw.in" : "kmovb.in", type, 2, [ones]);
  return select.emit("vpbroadcastd", type, 32, [select.emit("vmovd", typeOf("f32"), 16, [ones])]);
}

function joinMasks(select: Selector, { type, args: [low, high] }: Value): VirtualRegister {
  if (select.features.avx512) return select.emit("kunpckbw", type, 2, [high, low]);
  return permuteWords(
    select,
    low,
    high,
    laneNumbers(8).map((lane) => 2 * lane),
  );
}

function halfOfMask(select: Selector, { type, args: [whole] }: Value, isHigh: boolean): VirtualRegister {
  // An instruction on 8 lanes ignores the upper bits of its mask.
  if (select.features.avx512)
    return isHigh ? select.emit("kshiftrw", type, 2, [whole], { immediate: 8 }) : select.register(whole);
  const half = isHigh
    ? select.emit("vextracti128", integerType(32, 4), 32, [whole], { immediate: 1 })
    : select.register(whole);
  return select.emit("vpmovsxdq", type, bytesOf(type), [half]);
}
