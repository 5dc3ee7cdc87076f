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
import { chooseGang, inputShape, isStreaming, mayLoseToStepwise } from "../../passes/simd/choose-gang.ts";
import { batchChains } from "../../passes/simd/schedule-for-pressure.ts";
import { serialiseLoops } from "../../passes/simd/serialise-loops.ts";
import { unrollRowWalks } from "../../passes/simd/unroll-row-walks.ts";
import { analyseGang, vectorise } from "../../passes/simd/vectorise.ts";
import { bindLaunch, loadImageFields } from "../../passes/workgroup/bind-launch.ts";
import { Routine } from "../../passes/workgroup/kernel-body.ts";
import { lowerSubGroups } from "../../passes/workgroup/lower-sub-groups.ts";
import { placeVariables } from "../../passes/workgroup/place-variables.ts";
import { scheduleGangs } from "../../passes/workgroup/schedule-gangs.ts";
import { ScratchLayout } from "../../passes/workgroup/scratch-layout.ts";
import { suspendAtBarriers } from "../../passes/workgroup/suspend-at-barriers.ts";
import { gangCount, stepwiseTiling, type Tiling, type TilingNeeds } from "../../passes/workgroup/tiling.ts";
import { defined } from "../../support/assert.ts";
import type { CompiledProgram } from "../program/program.ts";
import { CalleeReuse } from "./callee-reuse.ts";
import type { CpuKernel, CpuRequest } from "./cpu-kernel.ts";
import { type PrepareOptions, prepareKernel } from "./optimise.ts";
import { passRunner, type Run } from "./pass-runner.ts";

/** Vector code is several times larger, and past this a back end takes too long over it. */
const MOST_VECTORISED_INSTS = 40_000;
/** Lanes may wait at each, so the vectoriser's work grows with their square. Few lanes would be active anyway. */
const MOST_OPEN_LABELS = 256;
/** Past this, compiling a kernel well takes far longer than most launches of it do. */
const MOST_UNHURRIED_INSTS = 4000;
/** The same for a launch of a few groups, which does not repay much unrolling either. */
const SMALL_LAUNCH = { mostItems: 1024, mostUnhurriedInsts: 1500 };
/** A tool's code is mostly checks, which are slow unless optimised. */
const MOST_UNHURRIED_TOOL_INSTS = 16_000;
/** With fewer work-items side by side, the idle lanes cost more than the busy ones gain. */
const FEWEST_VECTORISED_ITEMS = 3;

export function compileForCpu(program: CompiledProgram, request: CpuRequest): CpuKernel {
  const { facts, addressOf } = request;
  const {
    fn: source,
    signature,
    stepwise,
    workPerItem: knownWork,
  } = defined(
    program.module.kernels.find((kernel) => kernel.signature.name === request.kernelName),
    `kernel ${request.kernelName}`,
  );
  const { run, afterPass } = passRunner(request);
  const reuse = new CalleeReuse();

  const { functions: prepared, hurried } = prepareKernel(source, {
    optimise: program.optimise,
    ...whenToHurry(request, stepwise),
    distinctBuffers: facts.distinctBuffers,
    specialise: (copy) => specialiseLaunch(copy, facts),
    // Whoever watches the passes wants to see every function go through them.
    copyCallee: request.afterPass ? undefined : (original, body) => reuse.copy(original, body),
    afterPass,
  });
  const [fn, ...callees] = prepared;
  const isHurried = hurried.has(fn);
  const workPerItem = knownWork ?? boundWork(fn, callees);
  const needs = tilingNeeds(fn, signature, request);
  const forced = stepwise ? "a tool has instrumented it" : isHurried ? "it was compiled in a hurry" : undefined;
  const declined = forced ?? reasonNotToVectorise(fn, needs, program, request);
  const tiling = declined ? stepwiseTiling(needs) : chooseGang(fn, needs, request.lanes);
  if (!declined && program.optimise && run("unroll-row-walks", fn, unrollRowWalks)) run("simplify", fn, simplify);

  const layout = new ScratchLayout();
  const routine = new Routine(fn);
  reuse.exclude(hurried);
  placeVariables({ routine, callees, gangItems: tiling.items, layout, addressOf });
  run("bind-launch", fn, () => bindLaunch({ routine, signature, facts, tiling, layout, addressType: I32 }));
  for (const callee of callees) loadImageFields(callee);
  lowerToMachineTypes(prepared);
  for (const each of prepared) {
    if (hurried.has(each)) run("drop-bounds", each, dropBounds);
    else optimiseAddresses(each, run);
  }

  let postedOffset: number | undefined;
  const vectorised = declined ? undefined : vectoriseRoutine(routine, tiling, layout, request.lanes, run);
  if (declined && needs.usesSubGroups)
    postedOffset = run("lower-sub-groups", fn, () => lowerSubGroups(routine, layout.frame));
  if (gangCount(tiling) === 1) run("drop-barriers", fn, dropBarriers);
  const waits = someInst(fn, (inst) => inst.op === "barrier" || inst.op === "subGroupBarrier");
  if (waits && !isHurried) run("simplify", fn, simplify);
  const states = waits ? run("suspend-at-barriers", fn, () => suspendAtBarriers(routine, layout.frame)) : undefined;

  const byRows = needs.mayMixGroups && vectorised?.streams === true;
  const entry = scheduleGangs({ routine, tiling, layout, smallIds: facts.smallIds, states, postedOffset, byRows });
  afterPass("schedule-gangs", entry);
  run("make-reducible", entry, makeReducible);
  if (isHurried) run("remove-dead-code", entry, removeDeadCode);
  else run("simplify", entry, simplify);
  const compiled = [entry, ...callees, ...(vectorised?.serialLoops ?? [])];
  for (const each of program.optimise ? compiled : []) {
    if (!hurried.has(each === entry ? fn : each)) optimiseLoops(each, run);
  }
  const functions = reuse.link(entry);
  if (vectorised) run("batch-chains", entry, batchChains);
  afterPass("final", entry);

  if (request.verify) for (const finished of functions) verifyMachineForm(finished, request.lanes);
  return {
    entry,
    functions,
    scratch: scratchNeeds(layout, waits ? gangCount(tiling) : 1, tiling),
    vectorised: !declined,
    isInDoubt: request.strategy === "auto" && !needs.suspends && !needs.usesSubGroups && vectorised?.isInDoubt === true,
    isHurried,
    remark: declined ?? describeGang(tiling, request.lanes),
    workPerItem,
  };
}

function whenToHurry(
  { strategy, waitingItems }: CpuRequest,
  isInstrumented = false,
): Pick<PrepareOptions, "hurriesAboveInsts" | "hurriesAboveUnrolledInsts"> {
  if (strategy === "hurried") return { hurriesAboveInsts: 0 };
  if (strategy !== "auto" || waitingItems === undefined) return {};
  if (isInstrumented) return { hurriesAboveInsts: MOST_UNHURRIED_TOOL_INSTS };
  if (waitingItems > SMALL_LAUNCH.mostItems) return { hurriesAboveInsts: MOST_UNHURRIED_INSTS };
  const { mostUnhurriedInsts } = SMALL_LAUNCH;
  return { hurriesAboveInsts: mostUnhurriedInsts, hurriesAboveUnrolledInsts: mostUnhurriedInsts };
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

function vectoriseRoutine(
  routine: Routine,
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
  const isInDoubt = mayLoseToStepwise(fn, divergence);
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
  if (strategy === "stepwise") return "stepwise code was asked for";
  const insts = countInsts(fn);
  if (insts > MOST_VECTORISED_INSTS) return `it has ${insts} instructions, and the limit is ${MOST_VECTORISED_INSTS}`;
  const labels = fn.blocks.length > MOST_OPEN_LABELS ? new Nesting(fn).mostFollowers : 0;
  if (labels > MOST_OPEN_LABELS) return `it jumps among ${labels} labels, and the limit is ${MOST_OPEN_LABELS}`;
  if (strategy === "vectorised") return undefined;
  if (!program.optimise) return "it was built with -cl-opt-disable";
  const items = localSize ? localSize[0] * localSize[1] * localSize[2] * groupRun : Number.POSITIVE_INFINITY;
  return items < FEWEST_VECTORISED_ITEMS ? "its work-groups are too small to fill a vector" : undefined;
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
