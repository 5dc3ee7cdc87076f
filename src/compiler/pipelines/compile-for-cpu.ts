// The pipeline from one kernel of a program to machine form for a CPU.

import { countInsts, someInst } from "../../ir/analysis/cfg.ts";
import { LoopForest } from "../../ir/analysis/loops.ts";
import { Nesting } from "../../ir/analysis/structure.ts";
import type { KernelSignature } from "../../ir/core/kernel.ts";
import { type Func, isSubGroupOperation } from "../../ir/core/module.ts";
import { rewriteInsts } from "../../ir/core/rewrite.ts";
import { I32 } from "../../ir/core/types.ts";
import { verifyMachineForm } from "../../ir/verify/verify-machine-form.ts";
import { hoistInvariants } from "../../passes/loops/hoist-invariants.ts";
import { makeReducible } from "../../passes/loops/make-reducible.ts";
import { reduceStrength } from "../../passes/loops/reduce-strength.ts";
import { dropBounds } from "../../passes/lower/drop-bounds.ts";
import { lowerPointers } from "../../passes/lower/lower-pointers.ts";
import { widenSmallIntegers } from "../../passes/lower/widen-small-integers.ts";
import { divideByConstants } from "../../passes/scalar/divide-by-constants.ts";
import { narrowIntegers } from "../../passes/scalar/narrow-integers.ts";
import { reassociate } from "../../passes/scalar/reassociate.ts";
import { removeDeadCode } from "../../passes/scalar/remove-dead-code.ts";
import { simplify } from "../../passes/scalar/simplify.ts";
import { specialiseLaunch } from "../../passes/scalar/specialise-launch.ts";
import type { Divergence } from "../../passes/simd/analysis/divergence.ts";
import { chooseGang, inputShape, isStreaming, mayLoseToScalar } from "../../passes/simd/choose-gang.ts";
import { scheduleForPressure } from "../../passes/simd/schedule-for-pressure.ts";
import { serialiseLoops } from "../../passes/simd/serialise-loops.ts";
import { unrollRowWalks } from "../../passes/simd/unroll-row-walks.ts";
import { analyseGang, vectorise } from "../../passes/simd/vectorise.ts";
import { bindLaunch, loadImageFields } from "../../passes/workgroup/bind-launch.ts";
import { KernelBody } from "../../passes/workgroup/kernel-body.ts";
import { lowerSubGroups } from "../../passes/workgroup/lower-sub-groups.ts";
import { placeVariables } from "../../passes/workgroup/place-variables.ts";
import { scheduleGangs } from "../../passes/workgroup/schedule-gangs.ts";
import { ScratchLayout } from "../../passes/workgroup/scratch-layout.ts";
import { suspendAtBarriers } from "../../passes/workgroup/suspend-at-barriers.ts";
import { gangCount, scalarTiling, type Tiling, type TilingNeeds } from "../../passes/workgroup/tiling.ts";
import { defined } from "../../support/assert.ts";
import type { CompiledProgram } from "../program/program.ts";
import { CalleeReuse } from "./callee-reuse.ts";
import type { CpuKernel, CpuRequest } from "./cpu-kernel.ts";
import { type PrepareOptions, prepareKernel } from "./optimise.ts";
import { passRunner, type Run } from "./pass-runner.ts";

/** Vector code is several times larger, and past this a back end takes too long over it. */
const MAX_VECTORISED_INSTS = 40_000;
/** Lanes may wait at each, so the vectoriser's work grows with their square. Few lanes would be active anyway. */
const MAX_OPEN_LABELS = 256;
/** Past this, compiling a kernel well takes far longer than most launches of it do. */
const BASELINE_ABOVE_INSTS = 4000;
/** The same for a launch of a few groups, which does not repay much unrolling either. */
const SMALL_LAUNCH = { maxItems: 1024, maxInsts: 1500 };
/** A tool's code is mostly checks, which are slow unless optimised. */
const BASELINE_ABOVE_TOOL_INSTS = 16_000;
/** With fewer work-items side by side, the idle lanes cost more than the busy ones gain. */
const MIN_VECTORISED_ITEMS = 3;

export function compileForCpu(program: CompiledProgram, request: CpuRequest): CpuKernel {
  const { facts, addressOf } = request;
  const {
    fn: source,
    signature,
    isSequential,
    workPerItem: knownWork,
  } = defined(
    program.module.kernels.find((kernel) => kernel.signature.name === request.kernelName),
    `kernel ${request.kernelName}`,
  );
  const { run, afterPass } = passRunner(request);
  const reuse = new CalleeReuse();

  const { functions: prepared, baseline } = prepareKernel(source, {
    optimise: program.optimise,
    ...baselineThresholds(request, isSequential),
    distinctBuffers: facts.distinctBuffers,
    specialise: (copy) => specialiseLaunch(copy, facts),
    // Whoever watches the passes wants to see every function go through them.
    copyCallee: request.afterPass ? undefined : (original, body) => reuse.copy(original, body),
    afterPass,
  });
  const [fn, ...callees] = prepared;
  const isBaseline = baseline.has(fn);
  const workPerItem = knownWork ?? boundWork(fn, callees);
  const needs = tilingNeeds(fn, signature, request);
  const forced = isSequential
    ? "a tool has instrumented it"
    : isBaseline
      ? "it was compiled by the baseline tier"
      : undefined;
  const declined = forced ?? reasonNotToVectorise(fn, needs, program, request);
  const tiling = declined ? scalarTiling(needs) : chooseGang(fn, needs, request.lanes);
  if (!declined && program.optimise && run("unroll-row-walks", fn, unrollRowWalks)) run("simplify", fn, simplify);

  const layout = new ScratchLayout();
  const routine = new KernelBody(fn);
  reuse.exclude(baseline);
  placeVariables({ routine, callees, gangItems: tiling.items, layout, addressOf });
  run("bind-launch", fn, () => bindLaunch({ routine, signature, facts, tiling, layout, addressType: I32 }));
  for (const callee of callees) loadImageFields(callee);
  lowerToMachineTypes(prepared);
  for (const each of prepared) {
    if (baseline.has(each)) run("drop-bounds", each, dropBounds);
    else optimiseAddresses(each, run);
  }

  let postedOffset: number | undefined;
  const vectorised = declined ? undefined : vectoriseBody(routine, tiling, layout, request.lanes, run);
  if (declined && needs.usesSubGroups)
    postedOffset = run("lower-sub-groups", fn, () => lowerSubGroups(routine, layout.frame));
  if (gangCount(tiling) === 1) run("drop-barriers", fn, dropBarriers);
  const waits = someInst(fn, (inst) => inst.op === "barrier" || inst.op === "subGroupBarrier");
  if (waits && !isBaseline) run("simplify", fn, simplify);
  const states = waits ? run("suspend-at-barriers", fn, () => suspendAtBarriers(routine, layout.frame)) : undefined;

  const byRows = needs.mayMixGroups && vectorised?.streams === true;
  const entry = scheduleGangs({ routine, tiling, layout, smallIds: facts.smallIds, states, postedOffset, byRows });
  afterPass("schedule-gangs", entry);
  run("make-reducible", entry, makeReducible);
  if (isBaseline) run("remove-dead-code", entry, removeDeadCode);
  else run("simplify", entry, simplify);
  const compiled = [entry, ...callees, ...(vectorised?.serialLoops ?? [])];
  for (const each of program.optimise ? compiled : []) {
    if (!baseline.has(each === entry ? fn : each)) optimiseLoops(each, run);
  }
  const functions = reuse.link(entry);
  if (vectorised) run("schedule-for-pressure", entry, scheduleForPressure);
  afterPass("final", entry);

  if (request.verify) for (const finished of functions) verifyMachineForm(finished, request.lanes);
  return {
    entry,
    functions,
    scratch: scratchNeeds(layout, waits ? gangCount(tiling) : 1, tiling),
    vectorised: !declined,
    isInDoubt: request.strategy === "auto" && !needs.suspends && !needs.usesSubGroups && vectorised?.isInDoubt === true,
    isBaseline,
    remark: declined ?? describeGang(tiling, request.lanes),
    workPerItem,
  };
}

function baselineThresholds(
  { strategy, waitingItems }: CpuRequest,
  isInstrumented = false,
): Pick<PrepareOptions, "baselineAboveInsts" | "baselineAboveUnrolledInsts"> {
  if (strategy === "baseline") return { baselineAboveInsts: 0 };
  if (strategy !== "auto" || waitingItems === undefined) return {};
  if (isInstrumented) return { baselineAboveInsts: BASELINE_ABOVE_TOOL_INSTS };
  if (waitingItems > SMALL_LAUNCH.maxItems) return { baselineAboveInsts: BASELINE_ABOVE_INSTS };
  const { maxInsts } = SMALL_LAUNCH;
  return { baselineAboveInsts: maxInsts, baselineAboveUnrolledInsts: maxInsts };
}

/** These two change signatures, so calls agree again only once every function has had them. */
function lowerToMachineTypes(functions: readonly Func[]): void {
  for (const fn of functions) lowerPointers(fn);
  for (const fn of functions) widenSmallIntegers(fn);
}

function optimiseAddresses(fn: Func, run: Run): void {
  run("narrow-integers", fn, narrowIntegers);
  run("divide-by-constants", fn, divideByConstants);
  run("drop-bounds", fn, dropBounds);
  run("reassociate", fn, reassociate);
  run("hoist-invariants", fn, hoistInvariants);
  run("simplify", fn, simplify);
}

/** The loops over work-items and groups are new, so there is more to take out of loops. */
function optimiseLoops(entry: Func, run: Run): void {
  run("reassociate", entry, reassociate);
  run("hoist-invariants", entry, hoistInvariants);
  run("simplify", entry, simplify);
  if (run("reduce-strength", entry, reduceStrength)) run("simplify", entry, simplify);
}

function vectoriseBody(
  routine: KernelBody,
  tiling: Tiling,
  layout: ScratchLayout,
  lanes: number,
  run: Run,
): { serialLoops: Func[]; streams: boolean; isInDoubt: boolean } {
  const { fn } = routine;
  const gang = { lanes, vectors: tiling.items / lanes };
  const analyse = (): Divergence =>
    analyseGang(
      fn,
      gang,
      routine.inputs.map((input) => inputShape(input, tiling)),
    );
  const workspaceParam = routine.position({ kind: "scratch" });
  const divergence = analyse();
  const streams = isStreaming(fn, divergence);
  const isInDoubt = mayLoseToScalar(fn, divergence);
  const serialLoops = run("serialise-loops", fn, () => serialiseLoops(routine, layout.frame, divergence));
  run("vectorise", fn, () => vectorise(fn, serialLoops.length > 0 ? analyse() : divergence, workspaceParam));
  return { serialLoops, streams, isInDoubt };
}

/** A group that is one gang has no one to wait for. */
function dropBarriers(fn: Func): void {
  rewriteInsts(fn, (inst) => (inst.op === "barrier" ? undefined : inst));
}

function tilingNeeds(fn: Func, signature: KernelSignature, { facts }: CpuRequest): TilingNeeds {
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
    usesSubGroups,
    mayMixGroups,
  };
}

function reasonNotToVectorise(
  fn: Func,
  { localSize, groupRun }: TilingNeeds,
  program: CompiledProgram,
  { strategy }: CpuRequest,
): string | undefined {
  if (strategy === "scalar") return "scalar code was asked for";
  const insts = countInsts(fn);
  if (insts > MAX_VECTORISED_INSTS) return `it has ${insts} instructions, and the limit is ${MAX_VECTORISED_INSTS}`;
  const labels = fn.blocks.length > MAX_OPEN_LABELS ? new Nesting(fn).maxFollowers : 0;
  if (labels > MAX_OPEN_LABELS) return `it jumps among ${labels} labels, and the limit is ${MAX_OPEN_LABELS}`;
  if (strategy === "vectorised") return undefined;
  if (!program.optimise) return "it was built with -cl-opt-disable";
  const items = localSize ? localSize[0] * localSize[1] * localSize[2] * groupRun : Number.POSITIVE_INFINITY;
  return items < MIN_VECTORISED_ITEMS ? "its work-groups are too small to fill a vector" : undefined;
}

function describeGang(tiling: Tiling, lanes: number): string {
  const vectors = tiling.items / lanes;
  return `${tiling.items} work-items at a time, in ${vectors} ${vectors === 1 ? "vector" : "vectors"} of ${lanes}`;
}

/** `frames` is undefined when it depends on the local size, and the tiling then wastes no lanes but in its last gang. */
function scratchNeeds(layout: ScratchLayout, frames: number | undefined, tiling: Tiling): CpuKernel["scratch"] {
  const { strideBytes } = layout.frame;
  return frames === undefined
    ? { fixedBytes: layout.fixedBytes, bytesPerItem: Math.ceil(strideBytes / tiling.items) }
    : { fixedBytes: layout.fixedBytes + frames * strideBytes, bytesPerItem: 0 };
}

function boundWork(fn: Func, callees: readonly Func[]): number {
  const isStraight = callees.length === 0 && new LoopForest(fn).loops.length === 0;
  return isStraight ? countInsts(fn) : Number.POSITIVE_INFINITY;
}
