// The three pipelines from one kernel of a program to machine form for a CPU: baseline, scalar and SIMD.

import { countInsts, removeUnreachable, someInst } from "../../ir/analysis/cfg.ts";
import { LoopForest } from "../../ir/analysis/loops.ts";
import { type Func, type Kernel, targetFor } from "../../ir/core/module.ts";
import { ADDRESS_TYPES } from "../../ir/core/types.ts";
import { verifyMachineForm } from "../../ir/verify/verify-machine-form.ts";
import type { KernelBody } from "../../ir/workgroup/kernel-body.ts";
import { ScratchLayout } from "../../ir/workgroup/scratch-layout.ts";
import { gangCount } from "../../ir/workgroup/tiling.ts";
import { makeReducible } from "../../passes/loops/make-reducible.ts";
import { prefetchSegments } from "../../passes/loops/prefetch-segments.ts";
import { widenInductionVariables } from "../../passes/loops/widen-induction-variables.ts";
import { dropBounds } from "../../passes/lower/drop-bounds.ts";
import { lowerAsserts } from "../../passes/lower/lower-asserts.ts";
import { lowerPointers } from "../../passes/lower/lower-pointers.ts";
import { markInboundsIndices } from "../../passes/lower/mark-inbounds-indices.ts";
import { separateOffsets } from "../../passes/lower/separate-offsets.ts";
import { widenSmallIntegers } from "../../passes/lower/widen-small-integers.ts";
import { reduceHeight } from "../../passes/scalar/reduce-height.ts";
import { removeDeadCode } from "../../passes/scalar/remove-dead-code.ts";
import { simplify } from "../../passes/scalar/simplify.ts";
import { specialiseLaunch } from "../../passes/scalar/specialise-launch.ts";
import { isStreaming, mayLoseToScalar } from "../../passes/simd/choose-gang.ts";
import { insertPrefetches } from "../../passes/simd/insert-prefetches.ts";
import { scheduleForPressure } from "../../passes/simd/schedule-for-pressure.ts";
import { unrollRowWalks } from "../../passes/simd/unroll-row-walks.ts";
import { analyseBody, vectorise } from "../../passes/simd/vectorise.ts";
import { bindLaunch, loadImageFields } from "../../passes/workgroup/bind-launch.ts";
import { dropBarriers } from "../../passes/workgroup/drop-barriers.ts";
import { interleavePrivateArrays } from "../../passes/workgroup/interleave-private-arrays.ts";
import { jamGroups } from "../../passes/workgroup/jam-groups.ts";
import { keepLockstep } from "../../passes/workgroup/keep-lockstep.ts";
import { lowerSubGroups } from "../../passes/workgroup/lower-sub-groups.ts";
import { placeVariables } from "../../passes/workgroup/place-variables.ts";
import { scheduleGangs } from "../../passes/workgroup/schedule-gangs.ts";
import { SpinLoops } from "../../passes/workgroup/spin-loops.ts";
import { isSuspension, suspendAtBarriers } from "../../passes/workgroup/suspend-at-barriers.ts";
import { yieldInSpinLoops } from "../../passes/workgroup/yield-in-spin-loops.ts";
import { defined } from "../../support/assert.ts";
import { TUNING } from "../../target/tuning.ts";
import type { CompiledProgram } from "../program/program.ts";
import { CalleeReuse } from "./callee-reuse.ts";
import type { CpuKernel, CpuRequest } from "./cpu-kernel.ts";
import { type CompileBudget, type CpuPlan, choosePlan, compileBudget, defersOptimising } from "./cpu-plan.ts";
import {
  bodyOf,
  hoistFromLoops,
  inlineKernel,
  lowerUnoptimised,
  optimiseAddresses,
  optimiseFunction,
  type PrepareOptions,
  prepareCallees,
  strengthReduceLoops,
  weigh,
} from "./optimise.ts";
import { passRunner, type Run } from "./pass-runner.ts";

/** What the steps of one compilation share. */
interface Compilation extends PrepareOptions {
  readonly request: CpuRequest;
  readonly kernel: Kernel;
  /** The copy of the kernel that the passes edit. */
  readonly fn: Func;
  readonly plan: CpuPlan;
  readonly budget: CompileBudget;
  readonly isProvisional: boolean;
  readonly isVeryLarge: boolean;
  readonly growth: { instructions: number };
  /** `fn.kernelBody`, which is kept here because the scheduler clears it. */
  readonly body: KernelBody;
  readonly reuse: CalleeReuse;
}

const PIPELINES = { baseline: compileBaseline, scalar: compileScalar, simd: compileSimd };

export function compileForCpu(program: CompiledProgram, given: CpuRequest): CpuKernel {
  const { facts, kernelName } = given;
  const { optimise, module } = program;
  const kernel = defined(
    module.kernels.find(({ signature }) => signature.name === kernelName),
    `kernel ${kernelName}`,
  );
  const target = targetFor(kernel, given.target);
  const request = { ...given, target };
  const run = passRunner(request, optimise);
  const reuse = new CalleeReuse([target.addressModel, facts.smallBuffers, ...run.disabled].join());
  const options: PrepareOptions = {
    run,
    optimise,
    distinctBuffers: facts.distinctBuffers,
    specialise: (copy) => specialiseLaunch(copy, facts, target.subGroupSize),
    copyCallee: (original, body) => reuse.copy(original, body),
  };
  const budget = compileBudget(kernel, request);
  const growth = { instructions: 0 };

  // Lockstep does not reach into a function that is called, so such a kernel is inlined even if it is not optimised.
  const fn = inlineKernel(kernel.fn, growth, { ...options, optimise: optimise || kernel.warpSize !== undefined });
  const isInLockstep = addLockstep(kernel, fn, run);
  const size = weigh(fn);
  const isDeferred = optimise && defersOptimising(fn, request);
  const isProvisional = isDeferred && size <= TUNING.baselineAboveInsts;
  const isWithinBudget =
    !isDeferred && size <= budget.inlinedInsts && optimiseFunction(fn, true, options, budget.unrolledInsts);
  const plan = choosePlan(
    { kernel, fn, isWithinBudget, isInLockstep, optimise, bodyOf: (callee) => bodyOf(callee, run) },
    request,
  );
  const body = { tiling: plan.tiling, layout: new ScratchLayout(ADDRESS_TYPES[target.addressModel]), inputs: [] };
  fn.kernelBody = body;
  return PIPELINES[plan.pipeline]({
    ...options,
    request,
    kernel,
    fn,
    plan,
    budget,
    isProvisional,
    isVeryLarge: size > TUNING.baselineAboveProfiledInsts,
    growth,
    body,
    reuse,
  });
}

/** A tool has done this for the kernels that it has instrumented. */
function addLockstep({ warpSize, isSequential, signature }: Kernel, fn: Func, run: Run): boolean {
  if (!warpSize || isSequential) return false;
  removeUnreachable(fn);
  if (new SpinLoops(fn, (callee) => bodyOf(callee, run)).hasWaitLoop()) return false;
  return run("keep-lockstep", fn, () => keepLockstep(fn, signature)) ?? false;
}

/** Scalar code from as few passes as machine form needs. */
function compileBaseline(compilation: Compilation): CpuKernel {
  const { run, fn, budget, growth, reuse } = compilation;
  addYields(compilation);
  lowerUnoptimised(fn, run);
  // What a large kernel calls is often small and hot, so its callees get a budget of their own.
  const unoptimised = new Set<Func>();
  let calleeInsts = 0;
  const callees = prepareCallees(fn, growth, compilation, (callee) => {
    calleeInsts += weigh(callee);
    if (calleeInsts <= budget.inlinedInsts) optimiseFunction(callee, false, compilation);
    else {
      lowerUnoptimised(callee, run);
      unoptimised.add(callee);
    }
  });
  reuse.exclude(unoptimised);
  const workPerItem = boundWork(compilation, callees);

  bindToLaunch(compilation, callees);
  const optimised = callees.filter((callee) => !unoptimised.has(callee));
  lowerToMachineTypes(compilation, optimised, [fn, ...unoptimised]);
  for (const callee of optimised) optimiseLoops(compilation, callee);
  lowerScalarSubGroups(compilation);
  if (needsSuspending(compilation)) run("suspend-at-barriers", fn, suspendAtBarriers);
  schedule(compilation, false);
  run("remove-dead-code", fn, removeDeadCode);
  return link(compilation, { workPerItem, mayLoseToScalar: false });
}

/** Optimised code with no vectors, which runs one work-item at a time, or two groups of one. */
function compileScalar(compilation: Compilation): CpuKernel {
  const { run, fn, plan } = compilation;
  addYields(compilation);
  const callees = optimisedCallees(compilation);
  const workPerItem = boundWork(compilation, callees);
  if (plan.tiling.groupRun > 1) run("jam-groups", fn, jamGroups);

  bindToLaunch(compilation, callees);
  lowerToMachineTypes(compilation, [fn, ...callees]);
  lowerScalarSubGroups(compilation);
  simplifyAndSuspend(compilation);
  schedule(compilation, false);
  run("simplify", fn, simplify);
  for (const each of [fn, ...callees]) optimiseLoops(compilation, each);
  return link(compilation, { workPerItem, mayLoseToScalar: false });
}

/** Optimised code that runs a gang of work-items in the lanes of vectors. */
function compileSimd(compilation: Compilation): CpuKernel {
  const { run, fn, plan, request } = compilation;
  const { target, strategy } = request;
  const callees = optimisedCallees(compilation);
  const workPerItem = boundWork(compilation, callees);
  if (run("unroll-row-walks", fn, unrollRowWalks)) run("simplify", fn, simplify);
  run("interleave-private-arrays", fn, interleavePrivateArrays);

  bindToLaunch(compilation, callees);
  lowerToMachineTypes(compilation, [fn, ...callees]);

  const divergence = analyseBody(fn);
  const byRows = plan.needs.mayMixGroups && !run.disabled.has("stream-rows") && isStreaming(fn, divergence, target);
  const canAutotune = strategy === "auto" && !plan.needs.suspends && !plan.needs.subGroupSize;
  const estimates = { workPerItem, mayLoseToScalar: canAutotune && mayLoseToScalar(fn, divergence) };
  run("vectorise", fn, () => vectorise(fn, { target, disabled: run.disabled }, divergence));
  if (target.hasPrefetch && !byRows) run("insert-prefetches", fn, () => insertPrefetches(fn, target));

  simplifyAndSuspend(compilation);
  schedule(compilation, byRows);
  run("simplify", fn, simplify);
  for (const each of [fn, ...callees]) optimiseLoops(compilation, each);
  run("schedule-for-pressure", fn, () => scheduleForPressure(fn, target));
  return link(compilation, estimates);
}

function addYields({ run, fn, plan: { yieldingLoops } }: Compilation): void {
  if (yieldingLoops.length > 0) run("yield-in-spin-loops", fn, () => yieldInSpinLoops(fn, yieldingLoops));
}

function optimisedCallees(compilation: Compilation): Func[] {
  const { fn, growth, reuse } = compilation;
  const callees = prepareCallees(fn, growth, compilation, (callee) => optimiseFunction(callee, false, compilation));
  reuse.exclude(new Set());
  return callees;
}

function bindToLaunch({ run, fn, kernel: { signature }, body, request }: Compilation, callees: Func[]): void {
  const { facts, offsetOf } = request;
  run.together("place-variables", [...callees, fn], placeVariables(fn, offsetOf));
  run("bind-launch", fn, () => bindLaunch(fn, { signature, facts, addressType: body.layout.addressType }));
  for (const callee of callees) run("load-image-fields", callee, loadImageFields);
}

function lowerToMachineTypes({ run, request }: Compilation, optimised: Func[], unoptimised: Func[] = []): void {
  const { addressModel } = request.target;
  const { smallBuffers = false } = request.facts;
  const functions = [...optimised, ...unoptimised];
  const withFlatIndices = addressModel === "flat" ? optimised : [];
  for (const fn of withFlatIndices) run("mark-inbounds-indices", fn, () => markInboundsIndices(fn, smallBuffers));
  run.together("lower-pointers", functions, (fn) => lowerPointers(fn, addressModel));
  run.together("widen-small-integers", functions, widenSmallIntegers);
  for (const fn of unoptimised) run("drop-bounds", fn, dropBounds);
  for (const fn of optimised) optimiseAddresses(fn, run);
  for (const fn of withFlatIndices) run("separate-offsets", fn, () => separateOffsets(fn, smallBuffers));
}

function optimiseLoops({ run, request, plan, fn: entry }: Compilation, fn: Func): void {
  hoistFromLoops(fn, run);
  // A callee's code is reused by other pipelines and targets.
  if (fn === entry && request.target.hasPrefetch && plan.pipeline === "scalar")
    run("prefetch-segments", fn, prefetchSegments);
  strengthReduceLoops(fn, run);
  run("widen-induction-variables", fn, widenInductionVariables);
  // In the arena model, addresses are 32-bit sums too.
  if (request.target.addressModel === "flat") run("reduce-height", fn, reduceHeight);
}

function lowerScalarSubGroups({ run, fn, plan }: Compilation): void {
  const { subGroupSize } = plan.needs;
  if (subGroupSize) run("lower-sub-groups", fn, () => lowerSubGroups(fn, subGroupSize));
}

/** Drops the barriers of a group that is a single gang, and tells whether any suspension point is left. */
function needsSuspending({ run, fn, plan }: Compilation): boolean {
  if (gangCount(plan.tiling) === 1) run("drop-barriers", fn, dropBarriers);
  return someInst(fn, isSuspension);
}

/** Simplifying first keeps dead values out of the frame. */
function simplifyAndSuspend(compilation: Compilation): void {
  const { run, fn } = compilation;
  if (!needsSuspending(compilation)) return;
  run("simplify", fn, simplify);
  run("suspend-at-barriers", fn, suspendAtBarriers);
}

function schedule({ run, fn, request: { facts, target } }: Compilation, byRows: boolean): void {
  const options = { smallIds: facts.smallIds, subGroupSize: target.subGroupSize, byRows };
  run("schedule-gangs", fn, () => scheduleGangs(fn, options));
  run("make-reducible", fn, makeReducible);
}

function link(
  { run, fn: entry, plan, isProvisional, isVeryLarge, body, reuse, request: { target, verify } }: Compilation,
  estimates: Pick<CpuKernel, "workPerItem" | "mayLoseToScalar">,
): CpuKernel {
  const { pipeline, tiling, reason: remark, needsLongerRuns = false } = plan;
  const lanes = Math.max(tiling.lanes, target.minLanes);
  run("lower-asserts", entry, lowerAsserts);
  const functions = reuse.link(entry);
  run("final", entry, () => {});
  if (verify) for (const fn of functions) verifyMachineForm(fn, lanes, target.addressModel);
  const scratch = body.layout.needs(body.states ? gangCount(tiling) : 1, tiling.items);
  const [vectorised, isBaseline] = [pipeline === "simd", pipeline === "baseline"];
  return {
    entry,
    functions,
    lanes,
    scratch,
    vectorised,
    isBaseline,
    isProvisional,
    isVeryLarge,
    needsLongerRuns,
    remark,
    ...estimates,
  };
}

function boundWork({ kernel, fn }: Compilation, callees: readonly Func[]): number {
  const isStraight = (): boolean => callees.length === 0 && new LoopForest(fn).loops.length === 0;
  return kernel.workPerItem ?? (isStraight() ? countInsts(fn) : Number.POSITIVE_INFINITY);
}
