// The pipeline from one kernel of a program to the form that the PTX back end takes.

import { countInsts, someInst } from "../../ir/analysis/cfg.ts";
import { LoopForest } from "../../ir/analysis/loops.ts";
import { cloneFunc } from "../../ir/core/clone.ts";
import { type GpuFunctions, isIntrinsic } from "../../ir/core/gpu-form.ts";
import { type KernelSignature, type Triple, volume } from "../../ir/core/kernel.ts";
import { layOutArguments } from "../../ir/core/launch-block.ts";
import { type Func, isSubGroupOperation, type Value, type Variable } from "../../ir/core/module.ts";
import { I32, I64 } from "../../ir/core/types.ts";
import { inputParam, kernelBodyOf } from "../../ir/workgroup/kernel-body.ts";
import { Area, ScratchLayout } from "../../ir/workgroup/scratch-layout.ts";
import type { Tiling } from "../../ir/workgroup/tiling.ts";
import { addMemberMasks } from "../../passes/gpu/add-member-masks.ts";
import { chooseCoarsening, type SpareGroups } from "../../passes/gpu/choose-coarsening.ts";
import { coarsenGroups } from "../../passes/gpu/coarsen-groups.ts";
import { guardGridEdges } from "../../passes/gpu/guard-grid-edges.ts";
import { intrinsic } from "../../passes/gpu/intrinsics.ts";
import {
  type GpuPlacement,
  lowerGpuPointers,
  placeGpuVariables,
  splitUnaligned,
  traceAddresses,
} from "../../passes/gpu/lower-addresses.ts";
import { markAlignedBarriers } from "../../passes/gpu/mark-aligned-barriers.ts";
import { mergeAccesses } from "../../passes/gpu/merge-accesses.ts";
import { findAlignedInputs, supplyInputs } from "../../passes/gpu/supply-inputs.ts";
import { useHardwareMath } from "../../passes/gpu/use-hardware-math.ts";
import { markPixelReads, type Texture, useTextures } from "../../passes/gpu/use-textures.ts";
import { analyseWarp } from "../../passes/gpu/warp-uniformity.ts";
import { unrollPartly } from "../../passes/loops/unroll-partly.ts";
import { widenSmallIntegers } from "../../passes/lower/widen-small-integers.ts";
import { narrowIntegers } from "../../passes/scalar/narrow-integers.ts";
import { removeDeadCode } from "../../passes/scalar/remove-dead-code.ts";
import { simplify } from "../../passes/scalar/simplify.ts";
import { type LaunchKnowledge, specialiseLaunch } from "../../passes/scalar/specialise-launch.ts";
import { bindLaunch, loadImageFields } from "../../passes/workgroup/bind-launch.ts";
import { defined } from "../../support/assert.ts";
import { GPU_TARGET } from "../../target/gpu.ts";
import { TUNING } from "../../target/tuning.ts";
import type { CompiledProgram } from "../program/program.ts";
import { optimiseAddresses, prepareKernel, strengthReduceLoops } from "./optimise.ts";
import { type PassOptions, passRunner, type Run } from "./pass-runner.ts";

export interface GpuFacts extends LaunchKnowledge {
  readonly distinctBuffers: boolean;
  /** No buffer or image is larger than SMALL_BUFFER_BYTES. */
  readonly smallBuffers: boolean;
  /** Some buffer's address is not a multiple of the widest access, as a pointer into an allocation need not be. */
  readonly unalignedBuffers?: boolean;
  /** By position, for the image arguments that have one. Their handles follow the arguments in the launch block. */
  readonly textures?: readonly (Texture | undefined)[];
  /** If the GPU would be full even with several groups to a block. Needs `localSize` and `smallIds`. */
  readonly spareGroups?: SpareGroups;
  /** The grid is rounded up to whole blocks, and so extends past the global size. Needs `localSize`. */
  readonly isPadded?: boolean;
}

export interface GpuRequest extends PassOptions {
  readonly kernelName: string;
  readonly facts: GpuFacts;
  readonly addressOf: (variable: Variable) => bigint;
}

export interface GpuKernel extends GpuFunctions {
  /** The local memory of a block, but for the `local` arguments of its last group, which come after it. */
  readonly localMemoryBytes: number;
  /** How many consecutive work-groups each block runs, along each axis. */
  readonly groupsPerBlock: Triple;
}

export function compileForGpu(program: CompiledProgram, request: GpuRequest): GpuKernel {
  const { facts, addressOf } = request;
  const { fn: source, signature } = defined(
    program.module.kernels.find((kernel) => kernel.signature.name === request.kernelName),
    `kernel ${request.kernelName}`,
  );
  const run = passRunner(request, program.optimise);

  const functions = prepareKernel(withHardwareFunctions(source, program.exactDivision, run), {
    optimise: program.optimise,
    distinctBuffers: facts.distinctBuffers,
    unrollsBarriers: true,
    keepsBranches: skipsSpecialFunctions,
    specialise: (copy) => {
      specialiseLaunch(copy, facts, GPU_TARGET.subGroupSize);
      // Before unrolling, which would count both ways of reading a pixel.
      useTextures(copy, facts.textures ?? []);
    },
    run,
  });
  const [entry, ...callees] = functions;
  for (const fn of callees) {
    run("use-textures", fn, () => useTextures(fn, []));
    run("load-image-fields", fn, loadImageFields);
  }
  for (const fn of functions) {
    // A counter that steps by a `size_t` is then a plain 32-bit sum.
    run("narrow-integers", fn, narrowIntegers);
    run("simplify", fn, simplify);
    if (run("unroll-partly", fn, () => unrollPartly(fn, unrollFactor))) run("simplify", fn, simplify);
    run("split-unaligned", fn, splitUnaligned);
    run("trace-addresses", fn, () => traceAddresses(fn, fn === entry ? smallObjects(fn, signature, facts) : new Set()));
  }
  if (facts.isPadded) run("guard-grid-edges", entry, () => guardGridEdges(entry, defined(facts.localSize)));

  const layout = new ScratchLayout(I32, new Area());
  const { tiling, blockSize } = mapToBlock(facts.localSize);
  entry.kernelBody = { tiling, layout, inputs: [] };
  const local = { base: inputParam(entry, { kind: "scratch" }), area: layout.shared };
  const inKernel: GpuPlacement = { local, privateBase: () => inputParam(entry, { kind: "frame" }), addressOf };
  const inCallee: GpuPlacement = { privateBase: (build) => intrinsic(build, "privateBase", I32), addressOf };
  const frames = new Map<Func, Area>();
  run.together("place-variables", functions, (fn) => {
    frames.set(fn, placeGpuVariables(fn, fn === entry ? inKernel : inCallee));
  });
  run("bind-launch", entry, () => bindLaunch(entry, { signature, facts, addressType: I64 }));
  run.together("lower-pointers", functions, lowerGpuPointers);
  run.together("widen-small-integers", functions, widenSmallIntegers);
  for (const fn of functions) {
    optimiseAddresses(fn, run);
    strengthReduceLoops(fn, run);
  }

  const aligned = findAlignedInputs(entry, signature, !facts.unalignedBuffers);
  for (const fn of functions) run("merge-accesses", fn, () => mergeAccesses(fn, aligned));
  const grouping = coarsen(entry, facts, run);
  synchroniseWarps(entry, blockSize, run);
  run("supply-inputs", entry, supplyInputs);
  run("remove-dead-code", entry, removeDeadCode);
  run("final", entry, () => {});

  return {
    entry,
    callees,
    frames,
    blockSize,
    residentBlocks: blockSize && countResidentBlocks(entry, blockSize),
    launchBlockBytes: Math.max(
      layOutArguments(signature).blockBytes,
      ...(facts.textures ?? []).map((texture) => (texture ? texture.offsetBytes + 8 : 0)),
    ),
    ...grouping,
  };
}

const hardwareCopies = new WeakMap<Func, Func>();

/** Copies a kernel and all that it calls, using the GPU's math and texture units. Every variant shares the copy. */
function withHardwareFunctions(kernel: Func, exactDivision: boolean, run: Run): Func {
  const cached = hardwareCopies.get(kernel);
  if (cached) return cached;
  const root = cloneFunc(kernel);
  const copies = new Map([[kernel, root]]);
  for (const fn of copies.values()) {
    run("use-hardware-math", fn, () => useHardwareMath(fn, exactDivision));
    run("use-textures", fn, markPixelReads);
    for (const inst of fn.blocks.flatMap(({ insts }) => insts)) {
      if (inst.op !== "call") continue;
      const callee = copies.get(inst.attr) ?? cloneFunc(inst.attr);
      copies.set(inst.attr, callee);
      inst.attr = callee;
    }
  }
  hardwareCopies.set(kernel, root);
  return root;
}

/** A block has the shape of the work-group, unless that is too deep: then it is one row of threads. */
function mapToBlock(localSize: Triple | undefined): { tiling: Tiling; blockSize: Triple | undefined } {
  const oneItem = { items: 1, lanes: 1, groupRun: 1, localSize };
  return localSize && localSize[2] > GPU_TARGET.maxBlockDepth
    ? { tiling: { ...oneItem, kind: "linear" }, blockSize: [volume(localSize), 1, 1] }
    : { tiling: { ...oneItem, kind: "box", tile: [1, 1, 1] }, blockSize: localSize };
}

/**
 * Whether an inner loop computes a square root or the like only under a condition, as a test of a ray against each
 * object does. A warp can often skip that, but not once selects have made it so short that the assembler predicates it.
 */
function skipsSpecialFunctions(fn: Func): boolean {
  const { loops, dominators } = new LoopForest(fn);
  const isSpecial = (inst: Value): boolean => inst.op === "intrinsic" && !isIntrinsic(inst, "pixel");
  return loops.some(
    ({ blocks, children, backEdges }) =>
      children.length === 0 &&
      blocks.some((block) => block.insts.some(isSpecial) && !dominators.dominates(block, backEdges[0].from)),
  );
}

function unrollFactor(body: readonly Value[], requested?: number): number {
  if (requested !== undefined) return requested;
  const max = body.some(({ op }) => op === "load") ? TUNING.gpuUnrollFactor : TUNING.gpuUnrollFactorWithoutLoads;
  return Math.min(max, 2 ** Math.floor(Math.log2(Math.max(1, TUNING.gpuUnrolledLoopInsts / body.length))));
}

/** Left to itself, the assembler spends registers on fetches in flight, and too few warps remain to hide them. */
function countResidentBlocks(fn: Func, blockSize: Triple): number | undefined {
  if (countInsts(fn) > TUNING.maxFetchingInsts || !someInst(fn, (inst) => isIntrinsic(inst, "texel"))) return undefined;
  return Math.min(
    GPU_TARGET.maxResidentBlocks,
    Math.floor(TUNING.fetchingThreadsPerMultiprocessor / volume(blockSize)),
  );
}

function isConvergent(inst: Value): boolean {
  return inst.op === "barrier" || isSubGroupOperation(inst);
}

function coarsen(
  fn: Func,
  { spareGroups }: GpuFacts,
  run: Run,
): Pick<GpuKernel, "localMemoryBytes" | "groupsPerBlock"> {
  const variableBytes = kernelBodyOf(fn).layout.localArgumentsOffset;
  const coarsening = spareGroups && !run.disabled.has("coarsen-groups") && chooseCoarsening(fn, spareGroups);
  if (!coarsening) return { localMemoryBytes: variableBytes, groupsPerBlock: [1, 1, 1] };
  run("coarsen-groups", fn, () => coarsenGroups(fn, coarsening));
  run("remove-dead-code", fn, removeDeadCode);
  const { dimension, factor, localStrideBytes } = coarsening;
  return {
    localMemoryBytes: variableBytes + (factor - 1) * localStrideBytes,
    groupsPerBlock: dimension === 0 ? [factor, 1, 1] : [1, factor, 1],
  };
}

function synchroniseWarps(fn: Func, blockSize: Triple | undefined, run: Run): void {
  if (!someInst(fn, isConvergent)) return;
  const divergence = analyseWarp(fn, blockSize?.[0]);
  run("mark-aligned-barriers", fn, () => markAlignedBarriers(fn, divergence));
  run("add-member-masks", fn, () => addMemberMasks(fn, divergence));
}

/** The kernel's parameters that point to objects small enough for 32-bit offsets. */
function smallObjects(kernel: Func, { params }: KernelSignature, facts: GpuFacts): Set<Value> {
  const isSmall = (index: number): boolean => params[index].kind === "value" || facts.smallBuffers;
  return new Set(kernel.blocks[0].params.filter((_, index) => isSmall(index)));
}
