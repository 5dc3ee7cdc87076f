// Specialises a kernel for a launch, by substituting the constants and ranges that the launch fixes.
// Needs: a function with the kernel's parameters.
// Gives: known arguments, image formats and sizes as constants, no query of the sub-group size, and ids with their ranges.
// Keeps: the signature and the control-flow graph. Running it twice does no harm.

import type { Builder } from "../../ir/core/builder.ts";
import type { Triple } from "../../ir/core/kernel.ts";
import { constant, type Func, type Inst, type Value } from "../../ir/core/module.ts";
import { rewriteInsts } from "../../ir/core/rewrite.ts";
import { I32, I64 } from "../../ir/core/types.ts";

/** What is known of one argument. Code compiled with a fact may run only launches where it holds. */
export type ArgumentFact =
  | { readonly kind: "unknown" }
  /** A scalar integer's value, or a sampler's bits. */
  | { readonly kind: "constant"; readonly value: bigint }
  | { readonly kind: "image"; readonly channelOrder: number; readonly channelDataType: number };

export interface LaunchKnowledge {
  /** The size of the groups in this part of the launch, if the code may depend on it. */
  readonly localSize?: Triple;
  /** The local size divides the global size. */
  readonly uniformGroups: boolean;
  /** Every global size plus its offset is below 2^31. */
  readonly smallIds: boolean;
  /** The global offset is zero. */
  readonly noOffset: boolean;
  readonly args: readonly ArgumentFact[];
}

/** Above any device's largest work-group. */
const LOCAL_SIZE_BOUND = 0x10000;
const SMALL_ID_BOUND = 0x7fffffff;

export function specialiseLaunch(fn: Func, facts: LaunchKnowledge, subGroupSize: number): void {
  const { params } = fn.blocks[0];
  const constants = new Map<Value, Value>();
  for (const [i, fact] of facts.args.entries()) {
    if (fact.kind === "constant") constants.set(params[i], constant(params[i].type, fact.value));
  }
  for (const [param, value] of constants) param.forward = value;
  rewriteInsts(fn, (inst, build) => {
    if (inst.op === "workItem" && inst.attr.query === "maxSubGroupSize") return constant(I64, subGroupSize);
    if (inst.op === "workItem") return knownQuery(inst, facts) ?? withRange(inst, facts, build);
    if (inst.op !== "imageInfo") return inst;
    const fact: ArgumentFact | undefined = facts.args[params.indexOf(inst.args[0])];
    const field = inst.attr;
    const isFormat = field === "channelOrder" || field === "channelDataType";
    return fact?.kind === "image" && isFormat ? constant(I32, fact[field]) : inst;
  });
  for (const param of constants.keys()) param.forward = undefined;
}

function knownQuery({ attr: { query, dimension } }: Inst<"workItem">, facts: LaunchKnowledge): Value | undefined {
  const size = facts.localSize?.[dimension];
  const isLocalSize = query === "localSize" || (query === "enqueuedLocalSize" && facts.uniformGroups);
  if (isLocalSize && size !== undefined) return constant(I64, size);
  if ((query === "localId" && size === 1) || (query === "globalOffset" && facts.noOffset)) return constant(I64, 0);
  return undefined;
}

function withRange(inst: Inst<"workItem">, facts: LaunchKnowledge, build: Builder): Value {
  const { query, dimension } = inst.attr;
  let max = facts.smallIds ? SMALL_ID_BOUND : undefined;
  if (query === "localId") max = (facts.localSize?.[dimension] ?? LOCAL_SIZE_BOUND) - 1;
  if (query === "localSize" || query === "enqueuedLocalSize" || query === "workDim") max = LOCAL_SIZE_BOUND;
  if (max === undefined) return inst;
  const narrow = build.convert("trunc", build.emit("workItem", I64, [], inst.attr), I32);
  return build.convert("zext", build.op("bounded", narrow, max), I64);
}
