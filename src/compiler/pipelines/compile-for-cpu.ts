// The three pipelines from one kernel of a program to machine form for a CPU: baseline, scalar and SIMD.

import { countInsts, someInst } from "../../ir/analysis/cfg.ts";
import { LoopForest } from "../../ir/analysis/loops.ts";
import type { Func, Kernel } from "../../ir/core/module.ts";
import { ADDRESS_TYPES } from "../../ir/core/types.ts";
import { verifyMachineForm } from "../../ir/verify/verify-machine-form.ts";
import { makeReducible } from "../../passes/loops/make-reducible.ts";
import { widenInductionVariables } from "../../passes/loops/widen-induction-variables.ts";
import { dropBounds } from "../../passes/lower/drop-bounds.ts";
import { lowerPointers } from "../../passes/lower/lower-pointers.ts";
import { markInboundsIndices } from "../../passes/lower/mark-inbounds-indices.ts";
import { separateOffsets } from "../../passes/lower/separate-offsets.ts";
import { widenSmallIntegers } from "../../passes/lower/widen-small-integers.ts";
import { removeDeadCode } from "../../passes/scalar/remove-dead-code.ts";
import { simplify } from "../../passes/scalar/simplify.ts";
import { specialiseLaunch } from "../../passes/scalar/specialise-launch.ts";
import { isStreaming, mayLoseToScalar } from "../../passes/simd/choose-gang.ts";
import { scheduleForPressure } from "../../passes/simd/schedule-for-pressure.ts";
import { serialiseLoops } from "../../passes/simd/serialise-loops.ts";
import { unrollRowWalks } from "../../passes/simd/unroll-row-walks.ts";
import { analyseBody, vectorise } from "../../passes/simd/vectorise.ts";
import { bindLaunch, loadImageFields } from "../../passes/workgroup/bind-launch.ts";
import { dropBarriers } from "../../passes/workgroup/drop-barriers.ts";
import { KernelBody } from "../../passes/workgroup/kernel-body.ts";
import { lowerSubGroups } from "../../passes/workgroup/lower-sub-groups.ts";
import { placeVariables } from "../../passes/workgroup/place-variables.ts";
import { type Schedule, scheduleGangs } from "../../passes/workgroup/schedule-gangs.ts";
import { ScratchLayout } from "../../passes/workgroup/scratch-layout.ts";
import { isSuspension, type States, suspendAtBarriers } from "../../passes/workgroup/suspend-at-barriers.ts";
import { gangCount } from "../../passes/workgroup/tiling.ts";
import { yieldInSpinLoops } from "../../passes/workgroup/yield-in-spin-loops.ts";
import { defined } from "../../support/assert.ts";
import type { CompiledProgram } from "../program/program.ts";
import { CalleeReuse } from "./callee-reuse.ts";
import type { CpuKernel, CpuRequest } from "./cpu-kernel.ts";
import { type CompileBudget, type CpuPlan, choosePlan, compileBudget } from "./cpu-plan.ts";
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
import { passRunner } from "./pass-runner.ts";

/** What the steps of one compilation share. */
interface Compilation extends PrepareOptions {
  readonly request: CpuRequest;
  readonly kernel: Kernel;
  /** The copy of the kernel that the passes edit. */
  readonly fn: Func;
  readonly plan: CpuPlan;
  readonly budget: CompileBudget;
  readonly growth: { instructions: number };
  readonly layout: ScratchLayout;
  readonly reuse: CalleeReuse;
}

const PIPELINES = { baseline: compileBaseline, scalar: compileScalar, simd: compileSimd };

export function compileForCpu(program: CompiledProgram, request: CpuRequest): CpuKernel {
  const { facts, kernelName, target } = request;
  const { optimise, module } = program;
  const kernel = defined(
    module.kernels.find(({ signature }) => signature.name === kernelName),
    `kernel ${kernelName}`,
  );
  const run = passRunner(request, optimise);
  const reuse = new CalleeReuse([target.addressModel, facts.smallBuffers, ...run.disabled].join());
  const options: PrepareOptions = {
    run,
    optimise,
    distinctBuffers: facts.distinctBuffers,
    specialise: (copy) => specialiseLaunch(copy, facts),
    copyCallee: (original, body) => reuse.copy(original, body),
  };
  const budget = compileBudget(kernel, request);
  const growth = { instructions: 0 };

  const fn = inlineKernel(kernel.fn, growth, options);
  const isWithinBudget = weigh(fn) <= budget.inlinedInsts && optimiseFunction(fn, true, options, budget.unrolledInsts);
  const plan = choosePlan({ kernel, fn, isWithinBudget, optimise, bodyOf: (callee) => bodyOf(callee, run) }, request);
  const layout = new ScratchLayout();
  return PIPELINES[plan.pipeline]({ ...options, request, kernel, fn, plan, budget, growth, layout, reuse });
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

  const body = bindToLaunch(compilation, callees);
  const optimised = callees.filter((callee) => !unoptimised.has(callee));
  lowerToMachineTypes(compilation, optimised, [fn, ...unoptimised]);
  for (const callee of optimised) optimiseLoops(compilation, callee);
  const postedOffset = lowerScalarSubGroups(compilation, body);
  const states = needsSuspending(compilation) ? suspend(compilation, body) : undefined;
  const entry = schedule(compilation, { body, states, postedOffset, byRows: false });
  run("remove-dead-code", entry, removeDeadCode);
  return link(compilation, entry, { states, workPerItem, mayLoseToScalar: false });
}

/** Optimised code that runs one work-item at a time. */
function compileScalar(compilation: Compilation): CpuKernel {
  const { run, fn } = compilation;
  addYields(compilation);
  const callees = optimisedCallees(compilation);
  const workPerItem = boundWork(compilation, callees);

  const body = bindToLaunch(compilation, callees);
  lowerToMachineTypes(compilation, [fn, ...callees]);
  const postedOffset = lowerScalarSubGroups(compilation, body);
  const states = simplifyAndSuspend(compilation, body);
  const entry = schedule(compilation, { body, states, postedOffset, byRows: false });
  run("simplify", entry, simplify);
  for (const each of [entry, ...callees]) optimiseLoops(compilation, each);
  return link(compilation, entry, { states, workPerItem, mayLoseToScalar: false });
}

/** Optimised code that runs a gang of work-items in the lanes of vectors. */
function compileSimd(compilation: Compilation): CpuKernel {
  const { run, fn, plan, layout, request } = compilation;
  const { needs, tiling } = plan;
  const { target } = request;
  const callees = optimisedCallees(compilation);
  const workPerItem = boundWork(compilation, callees);
  if (run("unroll-row-walks", fn, unrollRowWalks)) run("simplify", fn, simplify);

  const body = bindToLaunch(compilation, callees);
  lowerToMachineTypes(compilation, [fn, ...callees]);

  const divergence = analyseBody(body, tiling);
  const byRows = needs.mayMixGroups && isStreaming(fn, divergence, target);
  const mayRunScalar = request.strategy === "auto" && !needs.suspends && !needs.subGroupSize;
  const mayLose = mayRunScalar && mayLoseToScalar(fn, divergence);
  const serialLoops = run("serialise-loops", fn, () => serialiseLoops(body, layout.frame, divergence)) ?? [];
  run("vectorise", fn, () => vectorise(body, serialLoops.length > 0 ? analyseBody(body, tiling) : divergence, target));

  const states = simplifyAndSuspend(compilation, body);
  const entry = schedule(compilation, { body, states, postedOffset: undefined, byRows });
  run("simplify", entry, simplify);
  for (const each of [entry, ...callees, ...serialLoops]) optimiseLoops(compilation, each);
  run("schedule-for-pressure", entry, () => scheduleForPressure(entry, target));
  return link(compilation, entry, { states, workPerItem, mayLoseToScalar: mayLose });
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

function bindToLaunch({ run, fn, kernel, plan, layout, request }: Compilation, callees: Func[]): KernelBody {
  const { facts, offsetOf } = request;
  const { tiling } = plan;
  const addressType = ADDRESS_TYPES[request.target.addressModel];
  const body = new KernelBody(fn, addressType);
  run.together(
    "place-variables",
    [...callees, fn],
    placeVariables({ body, gangItems: tiling.items, layout, offsetOf }),
  );
  run("bind-launch", fn, () => bindLaunch({ body, signature: kernel.signature, facts, tiling, layout, addressType }));
  for (const callee of callees) run("load-image-fields", callee, loadImageFields);
  return body;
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

function optimiseLoops({ run }: Compilation, fn: Func): void {
  hoistFromLoops(fn, run);
  strengthReduceLoops(fn, run);
  run("widen-induction-variables", fn, widenInductionVariables);
}

function lowerScalarSubGroups({ run, fn, plan, layout }: Compilation, body: KernelBody): number | undefined {
  const { subGroupSize } = plan.needs;
  return subGroupSize && run("lower-sub-groups", fn, () => lowerSubGroups(body, layout.frame, subGroupSize));
}

/** Drops the barriers of a group that is a single gang, and tells whether any wait is left. */
function needsSuspending({ run, fn, plan }: Compilation): boolean {
  if (gangCount(plan.tiling) === 1) run("drop-barriers", fn, dropBarriers);
  return someInst(fn, isSuspension);
}

function suspend({ run, fn, layout }: Compilation, body: KernelBody): States {
  return run("suspend-at-barriers", fn, () => suspendAtBarriers(body, layout.frame));
}

/** Simplifying first keeps dead values out of the frame. */
function simplifyAndSuspend(compilation: Compilation, body: KernelBody): States | undefined {
  if (!needsSuspending(compilation)) return undefined;
  compilation.run("simplify", compilation.fn, simplify);
  return suspend(compilation, body);
}

function schedule(
  { run, fn, plan, layout, request }: Compilation,
  parts: Pick<Schedule, "body" | "states" | "postedOffset" | "byRows">,
): Func {
  const { smallIds } = request.facts;
  const { subGroupSize } = request.target;
  run("schedule-gangs", fn, () => scheduleGangs({ ...parts, tiling: plan.tiling, layout, smallIds, subGroupSize }));
  run("make-reducible", fn, makeReducible);
  return fn;
}

function link(
  { run, plan, layout, reuse, request }: Compilation,
  entry: Func,
  { states, ...facts }: Pick<CpuKernel, "workPerItem" | "mayLoseToScalar"> & { states: States | undefined },
): CpuKernel {
  const { pipeline, tiling, reason } = plan;
  const lanes = Math.max(tiling.lanes, request.target.minLanes);
  const functions = reuse.link(entry);
  run("final", entry, () => {});
  if (request.verify) for (const fn of functions) verifyMachineForm(fn, lanes, request.target.addressModel);
  const scratch = layout.needs(states ? gangCount(tiling) : 1, tiling.items);
  const [vectorised, isBaseline] = [pipeline === "simd", pipeline === "baseline"];
  return { entry, functions, lanes, scratch, vectorised, isBaseline, remark: reason, ...facts };
}

function boundWork({ kernel, fn }: Compilation, callees: readonly Func[]): number {
  const isStraight = (): boolean => callees.length === 0 && new LoopForest(fn).loops.length === 0;
  return kernel.workPerItem ?? (isStraight() ? countInsts(fn) : Number.POSITIVE_INFINITY);
}
