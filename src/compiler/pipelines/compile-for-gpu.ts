// The pipeline from one kernel of a program to the form that the PTX back end spells.

import { someInst } from "../../ir/analysis/cfg.ts";
import { LoopForest } from "../../ir/analysis/loops.ts";
import type { Builder } from "../../ir/core/builder.ts";
import type { GpuFunctions } from "../../ir/core/gpu-form.ts";
import type { KernelSignature, Triple } from "../../ir/core/kernel.ts";
import { layOutArguments } from "../../ir/core/launch-block.ts";
import { type Func, isSubGroupOperation, type Value, type Variable } from "../../ir/core/module.ts";
import { I32, I64 } from "../../ir/core/types.ts";
import { addMemberMasks } from "../../passes/gpu/add-member-masks.ts";
import { intrinsic } from "../../passes/gpu/intrinsics.ts";
import {
  lowerGpuPointers,
  placeGpuVariables,
  splitUnaligned,
  traceAddresses,
} from "../../passes/gpu/lower-addresses.ts";
import { markAlignedBarriers } from "../../passes/gpu/mark-aligned-barriers.ts";
import { mergeAccesses } from "../../passes/gpu/merge-accesses.ts";
import { runSeveralGroups } from "../../passes/gpu/run-several-groups.ts";
import { supplyInputs } from "../../passes/gpu/supply-inputs.ts";
import { useHardwareMath } from "../../passes/gpu/use-hardware-math.ts";
import { analyseWarp } from "../../passes/gpu/warp-uniformity.ts";
import { hoistInvariants } from "../../passes/loops/hoist-invariants.ts";
import { unrollPartly } from "../../passes/loops/unroll-partly.ts";
import { widenSmallIntegers } from "../../passes/lower/widen-small-integers.ts";
import { removeDeadCode } from "../../passes/scalar/remove-dead-code.ts";
import { simplify } from "../../passes/scalar/simplify.ts";
import { type LaunchKnowledge, specialiseLaunch } from "../../passes/scalar/specialise-launch.ts";
import { bindLaunch, loadImageFields } from "../../passes/workgroup/bind-launch.ts";
import { KernelBody } from "../../passes/workgroup/kernel-body.ts";
import { Area, ScratchLayout } from "../../passes/workgroup/scratch-layout.ts";
import type { Tiling } from "../../passes/workgroup/tiling.ts";
import { defined } from "../../support/assert.ts";
import type { CompiledProgram } from "../program/program.ts";
import { optimiseAddresses, prepareKernel, strengthReduceLoops } from "./optimise.ts";
import { type PassOptions, passRunner } from "./pass-runner.ts";

export interface GpuFacts extends LaunchKnowledge {
  readonly localSize: Triple;
  readonly distinctBuffers: boolean;
  /** No buffer or image is larger than SMALL_BUFFER_BYTES. */
  readonly smallBuffers: boolean;
  /** The GPU would be full even if each block ran several groups. */
  readonly manyGroups: boolean;
}

export interface GpuRequest extends PassOptions {
  readonly kernelName: string;
  readonly facts: GpuFacts;
  readonly addressOf: (variable: Variable) => bigint;
}

export interface GpuKernel extends GpuFunctions {
  /** Before the `local` arguments. */
  readonly localMemoryBytes: number;
  /** The groups along x that each block runs. */
  readonly groupRun: number;
}

/** A block may be no deeper than this, so a deeper group runs as a row of threads. */
const MAX_BLOCK_DEPTH = 64;
export const GROUP_RUN = 4;
const UNROLLED_TRIP_INSTS = 256;
const MAX_TRIPS_AT_A_TIME = 16;

const withHardwareMath = new WeakMap<Func, Func>();

export function compileForGpu(program: CompiledProgram, request: GpuRequest): GpuKernel {
  const { facts, addressOf } = request;
  const { fn: source, signature } = defined(
    program.module.kernels.find((kernel) => kernel.signature.name === request.kernelName),
    `kernel ${request.kernelName}`,
  );
  const run = passRunner(request, program.optimise);
  const original = withHardwareMath.get(source) ?? useHardwareMath(source, program.exactDivision);
  withHardwareMath.set(source, original);
  const functions = prepareKernel(original, {
    optimise: program.optimise,
    distinctBuffers: facts.distinctBuffers,
    unrollsBarriers: true,
    specialise: (copy) => specialiseLaunch(copy, facts),
    run,
  });
  const [entry, ...callees] = functions;
  for (const fn of callees) run("load-image-fields", fn, loadImageFields);
  for (const fn of functions) {
    if (run("unroll-partly", fn, () => unrollPartly(fn, tripsAtATime))) run("simplify", fn, simplify);
    run("split-unaligned", fn, splitUnaligned);
    run("trace-addresses", fn, () => traceAddresses(fn, fn === entry ? smallObjects(fn, signature, facts) : new Set()));
  }

  const isShortAndAlone = new LoopForest(entry).loops.length === 0 && !usesItsGroup(entry, signature);
  const routine = new KernelBody(entry);
  const layout = new ScratchLayout(new Area());
  const isDeep = facts.localSize[2] > MAX_BLOCK_DEPTH;
  const common = { items: 1, lanes: 1, groupRun: 1, localSize: facts.localSize };
  const tiling: Tiling = isDeep ? { ...common, kind: "linear" } : { ...common, kind: "box", tile: [1, 1, 1] };
  const local = { base: routine.input({ kind: "scratch" }), area: layout.shared };
  const frames = new Map<Func, Area>();
  frames.set(
    entry,
    placeGpuVariables(entry, { local, privateBase: () => routine.input({ kind: "frame" }), addressOf }),
  );
  for (const fn of callees) {
    frames.set(
      fn,
      placeGpuVariables(fn, { privateBase: (build: Builder) => intrinsic(build, "privateBase", I32), addressOf }),
    );
  }
  run("bind-launch", entry, () => bindLaunch({ body: routine, signature, facts, tiling, layout, addressType: I64 }));

  run.together("lower-pointers", functions, lowerGpuPointers);
  run.together("widen-small-integers", functions, widenSmallIntegers);
  for (const fn of functions) {
    optimiseAddresses(fn, run);
    strengthReduceLoops(fn, run);
  }
  const groupRun = facts.manyGroups && facts.smallIds && isShortAndAlone ? GROUP_RUN : 1;
  if (groupRun > 1) {
    run("run-several-groups", entry, () => runSeveralGroups(routine, groupRun));
    run("hoist-invariants", entry, hoistInvariants);
  }
  const [x, y, z] = facts.localSize;
  const blockSize: Triple = isDeep ? [x * y * z, 1, 1] : facts.localSize;
  if (someInst(entry, (inst) => inst.op === "barrier" || isSubGroupOperation(inst))) {
    const divergence = analyseWarp(entry, routine.inputs, blockSize[0]);
    run("mark-aligned-barriers", entry, () => markAlignedBarriers(entry, divergence));
    run("add-member-masks", entry, () => addMemberMasks(entry, divergence));
  }
  const aligned = run("supply-inputs", entry, () => supplyInputs(routine, signature));
  run("remove-dead-code", entry, removeDeadCode);
  for (const fn of functions) run("merge-accesses", fn, () => mergeAccesses(fn, aligned));
  run("final", entry, () => {});

  return {
    entry,
    callees,
    frames,
    blockSize,
    launchBlockBytes: layOutArguments(signature).blockBytes,
    groupRun,
    localMemoryBytes: layout.localArgumentsOffset,
  };
}

/** Independent loads in flight hide the latency of memory, so a loop without any gains little. */
function tripsAtATime(trip: readonly Value[], asked?: number): number {
  if (asked !== undefined) return asked;
  const most = trip.some(({ op }) => op === "load") ? MAX_TRIPS_AT_A_TIME : 4;
  return Math.min(most, 2 ** Math.floor(Math.log2(Math.max(1, UNROLLED_TRIP_INSTS / trip.length))));
}

function usesItsGroup(fn: Func, { params }: KernelSignature): boolean {
  const isShared = (inst: Value): boolean =>
    inst.op === "barrier" || isSubGroupOperation(inst) || (inst.op === "address" && inst.attr.space === "local");
  return params.some(({ kind }) => kind === "local") || someInst(fn, isShared);
}

function smallObjects(kernel: Func, { params }: KernelSignature, facts: GpuFacts): Set<Value> {
  const isSmall = (index: number): boolean => params[index].kind === "value" || facts.smallBuffers;
  return new Set(kernel.blocks[0].params.filter((_, index) => isSmall(index)));
}
