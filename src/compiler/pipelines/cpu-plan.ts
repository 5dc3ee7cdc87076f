// The policy that picks one of the three CPU pipelines for a kernel, and the gang that it runs in.

import { countInsts, someInst } from "../../ir/analysis/cfg.ts";
import { Nesting } from "../../ir/analysis/structure.ts";
import { type KernelSignature, volume } from "../../ir/core/kernel.ts";
import { type Block, type Func, isSubGroupOperation, type Kernel, type Value } from "../../ir/core/module.ts";
import { OPS } from "../../ir/core/ops.ts";
import type { Tiling } from "../../ir/workgroup/tiling.ts";
import { chooseGang } from "../../passes/simd/choose-gang.ts";
import { scalarTiling, type TilingNeeds } from "../../passes/workgroup/choose-tiling.ts";
import { canJamGroups, hasDependentLoads, JAMMED_GROUPS } from "../../passes/workgroup/jam-groups.ts";
import { SpinLoops } from "../../passes/workgroup/spin-loops.ts";
import { TUNING } from "../../target/tuning.ts";
import type { CpuRequest } from "./cpu-kernel.ts";

const SMALL_GROUPS = "its work-groups are too small to fill a vector";

export interface CpuPlan {
  readonly pipeline: "baseline" | "scalar" | "simd";
  /** For the user: how the kernel is vectorised, or why it is not. */
  readonly reason: string;
  /** See `CpuKernel`. */
  readonly needsLongerRuns?: boolean;
  readonly needs: TilingNeeds;
  readonly tiling: Tiling;
  /** The headers of the spin loops in which a work-item is to yield. */
  readonly yieldingLoops: readonly Block[];
}

/** The size up to which a launch waits for a kernel to be optimised: once calls are inlined, and once loops are unrolled. */
export interface CompileBudget {
  readonly inlinedInsts: number;
  readonly unrolledInsts?: number;
}

export function compileBudget({ isSequential }: Kernel, request: CpuRequest): CompileBudget {
  const { strategy, waitingItems, isProfiled } = request;
  if (strategy === "baseline") return { inlinedInsts: 0 };
  if (strategy !== "auto" || waitingItems === undefined) return { inlinedInsts: Number.POSITIVE_INFINITY };
  if (isProfiled) return { inlinedInsts: TUNING.baselineAboveProfiledInsts };
  if (waitingItems > TUNING.smallLaunchItems) {
    return { inlinedInsts: isSequential ? TUNING.baselineAboveInstrumentedInsts : TUNING.baselineAboveInsts };
  }
  return { inlinedInsts: TUNING.baselineAboveSmallLaunchInsts, unrolledInsts: TUNING.baselineAboveSmallLaunchInsts };
}

/** Whether an inlined kernel gets baseline code at the request of a short launch. A large constant may bound a loop. */
export function defersOptimising(fn: Func, { strategy, maxProvisionalTrips: maxTrips }: CpuRequest): boolean {
  if (strategy !== "auto" || maxTrips === undefined) return false;
  const isLarge = (value: Value): boolean => value.op === "const" && value.attr > maxTrips;
  return !someInst(fn, ({ op, args }) => OPS[op].form === "compare" && args[0].type.isInteger && args.some(isLarge));
}

export interface Candidate {
  readonly kernel: Kernel;
  /** Its code, optimised if that was within the budget. */
  readonly fn: Func;
  readonly isWithinBudget: boolean;
  /** It has been given lockstep barriers, and so has no loop that only waits. */
  readonly isInLockstep: boolean;
  /** False under `-cl-opt-disable`. */
  readonly optimise: boolean;
  /** The code to analyse for a function that it calls. */
  bodyOf(callee: Func): Func;
}

export function choosePlan(candidate: Candidate, request: CpuRequest): CpuPlan {
  const { kernel, fn } = candidate;
  const needs = tilingNeeds(fn, kernel.signature, request);
  // A tool's work-items must not yield, and its helpers have locks of their own.
  const mayWait = !kernel.isSequential && !candidate.isInLockstep;
  const spinLoops = mayWait ? new SpinLoops(fn, candidate.bodyOf).find() : new Map<Func, Block[]>();
  // A callee cannot yield, and could spin for ever on a work-item that has. Sub-groups have a schedule of their own.
  const canYield = spinLoops.size === 1 && !needs.subGroupSize;
  const scalar = { needs, tiling: scalarTiling(needs), yieldingLoops: (canYield && spinLoops.get(fn)) || [] };
  if (!candidate.isWithinBudget) return { pipeline: "baseline", reason: "it is in the baseline tier", ...scalar };
  const refusal =
    spinLoops.size > 0
      ? "it has a loop that may wait for another work-item"
      : reasonNotToVectorise(candidate, needs, request);
  if (refusal === SMALL_GROUPS)
    return planSmallGroups(candidate, { pipeline: "scalar", reason: refusal, ...scalar }, request);
  if (refusal) return { pipeline: "scalar", reason: refusal, ...scalar };
  const tiling = chooseGang(fn, needs, request.target);
  const { items, lanes } = tiling;
  const reason = `${items} work-items at a time, in ${items / lanes} vector${items > lanes ? "s" : ""} of ${lanes}`;
  return { pipeline: "simd", reason, needs, tiling, yieldingLoops: [] };
}

function reasonNotToVectorise(
  { kernel, fn, optimise }: Candidate,
  { localSize, groupRun }: TilingNeeds,
  { strategy, disabledPasses }: CpuRequest,
): string | undefined {
  if (kernel.isSequential) return "a tool has instrumented it";
  if (strategy === "scalar" || disabledPasses?.includes("vectorise")) return "scalar code was asked for";
  const { maxVectorisedInsts: maxInsts, maxPendingMergeNodes: maxLabels } = TUNING;
  const insts = countInsts(fn);
  if (insts > maxInsts) return `it has ${insts} instructions, and the limit is ${maxInsts}`;
  const labels = fn.blocks.length > maxLabels ? new Nesting(fn).maxMergeNodes : 0;
  if (labels > maxLabels) return `it jumps among ${labels} labels, and the limit is ${maxLabels}`;
  if (strategy === "vectorised") return undefined;
  if (!optimise) return "it was built with -cl-opt-disable";
  const isSmall = localSize && volume(localSize) * groupRun < TUNING.minVectorisedItems;
  return isSmall ? SMALL_GROUPS : undefined;
}

function planSmallGroups({ kernel, fn }: Candidate, scalar: CpuPlan, { facts, disabledPasses }: CpuRequest): CpuPlan {
  const { mayMixGroups, localSize } = scalar.needs;
  const gainsByJamming =
    localSize !== undefined &&
    volume(localSize) === 1 &&
    !disabledPasses?.includes("jam-groups") &&
    // The two groups would share the memory of a local argument.
    kernel.signature.params.every(({ kind }) => kind !== "local") &&
    canJamGroups(fn) &&
    hasDependentLoads(fn);
  if (!gainsByJamming || !facts.uniformGroups || facts.groupRun % JAMMED_GROUPS !== 0) {
    return { ...scalar, needsLongerRuns: mayMixGroups || gainsByJamming };
  }
  return {
    ...scalar,
    reason: `${scalar.reason}, so scalar code runs ${JAMMED_GROUPS} at a time`,
    needsLongerRuns: mayMixGroups,
    tiling: { ...scalar.tiling, kind: "box", tile: [JAMMED_GROUPS, 1, 1], groupRun: JAMMED_GROUPS },
  };
}

function tilingNeeds(fn: Func, signature: KernelSignature, { facts, target }: CpuRequest): TilingNeeds {
  const suspends = someInst(fn, (inst) => inst.op === "barrier");
  const usesSubGroups = someInst(fn, isSubGroupOperation);
  const usesLocalMemory =
    signature.params.some((param) => param.kind === "local") ||
    someInst(fn, (inst) => inst.op === "address" && inst.attr.space === "local");
  const mayMixGroups = !suspends && !usesSubGroups && !usesLocalMemory;
  const canMergeGroups = facts.localSize && facts.uniformGroups && mayMixGroups;
  return {
    localSize: facts.localSize,
    groupRun: canMergeGroups ? facts.groupRun : 1,
    suspends,
    subGroupSize: usesSubGroups ? target.subGroupSize : undefined,
    mayMixGroups,
  };
}
