// The cost model of block coarsening: whether a block runs several work-groups, how many, and along which axis.
//
// A short kernel gains, since it is bound by the latency of its few loads and by the start of its blocks. A kernel with
// loops gains only if its groups share loads or barriers there. The factor is then the largest at which the registers
// and the local memory still leave a multiprocessor well occupied.

import { countInsts, predecessors, someInst } from "../../ir/analysis/cfg.ts";
import { isIntrinsic } from "../../ir/core/gpu-form.ts";
import { volume } from "../../ir/core/kernel.ts";
import type { Func, Value } from "../../ir/core/module.ts";
import { kernelBodyOf } from "../../ir/workgroup/kernel-body.ts";
import { defined } from "../../support/assert.ts";
import { GPU_TARGET } from "../../target/gpu.ts";
import { TUNING } from "../../target/tuning.ts";
import type { Divergence } from "../simd/analysis/divergence.ts";
import { analyseGroups, type Coarsening, mayCoarsen } from "./coarsen-groups.ts";

/** What is known of a launch that has groups to spare. */
export interface SpareGroups {
  /** For x and y: whether there are too few groups along it, a multiple of the largest factor, or some other number. */
  readonly axes: readonly ("few" | "multiple" | "ragged")[];
  /** At least what the `local` arguments take. */
  readonly localArgumentBytes: number;
}

export function chooseCoarsening(fn: Func, { axes, localArgumentBytes }: SpareGroups): Coarsening | undefined {
  const dimension = axes.findIndex((axis) => axis !== "few");
  if (dimension < 0 || countInsts(fn) > TUNING.maxCoarsenedInsts || !mayCoarsen(fn)) return undefined;
  const { layout, tiling } = kernelBodyOf(fn);
  const localStrideBytes = layout.localArgumentsOffset + localArgumentBytes;
  const isRagged = axes[dimension] === "ragged";
  const widest = { dimension, factor: TUNING.maxGroupsPerBlock, localStrideBytes, isRagged };
  const divergence = analyseGroups(fn, widest);
  if (!gains(fn, divergence)) return undefined;

  const threads = volume(defined(tiling.localSize));
  const localBytes = Math.min(GPU_TARGET.localMemoryBytes, TUNING.coarsenedLocalBytesPerThread * threads);
  const limit = Math.min(TUNING.coarsenedRegisters / countRegisters(divergence), localBytes / localStrideBytes);
  return limit < 2 ? undefined : { ...widest, factor: Math.min(widest.factor, 2 ** Math.floor(Math.log2(limit))) };
}

function gains(fn: Func, divergence: Divergence): boolean {
  const { loops } = divergence.nesting.loops;
  // The texture units are then the bottleneck, and the fetches in flight take many registers.
  if (someInst(fn, (inst) => isIntrinsic(inst, "texel"))) return false;
  // In lockstep, each group would run a loop for as long as the slowest does.
  if (loops.some((loop) => divergence.divergentExits(loop).length > 0)) return false;
  if (mayPartBeforeBarrier(fn, divergence)) return false;
  const isShared = (inst: Value): boolean =>
    isBarrier(inst) || (inst.op === "load" && divergence.shapes.isUniform(divergence.shapeOf(inst)));
  return loops.length === 0 || loops.some(({ blocks }) => blocks.some(({ insts }) => insts.some(isShared)));
}

function isBarrier({ op }: Value): boolean {
  return op === "barrier";
}

/** Whether a thread may reach a barrier for only some of its groups, because the others skip it or have returned. */
function mayPartBeforeBarrier(fn: Func, divergence: Divergence): boolean {
  const leadToBarrier = new Set(fn.blocks.filter(({ insts }) => insts.some(isBarrier)));
  if ([...leadToBarrier].some((block) => divergence.mayBeMasked(block))) return true;
  const incoming = predecessors(fn);
  for (const block of leadToBarrier) for (const { from } of incoming.get(block) ?? []) leadToBarrier.add(from);
  return fn.blocks.some(
    ({ terminator: { args, edges } }) =>
      args.some((arg) => !divergence.shapes.isUniform(divergence.shapeOf(arg))) &&
      new Set(edges.map(({ to }) => leadToBarrier.has(to))).size > 1,
  );
}

/** An estimate of the registers that each group adds: the most that its own values take at once, by linear scan. */
function countRegisters(divergence: Divergence): number {
  const { order } = divergence.nesting.loops.dominators;
  const size = (value: Value): number =>
    divergence.shapeOf(value).kind === "varying" ? value.type.lanes * Math.round(value.type.bits / 32) : 0;
  const live = new Set<Value>();
  let [current, most] = [0, 1];
  const use = (operands: readonly Value[]): void => {
    for (const operand of operands) {
      if (!live.has(operand)) current += size(operand);
      live.add(operand);
    }
    most = Math.max(most, current);
  };
  const define = (value: Value): void => {
    if (live.delete(value)) current -= size(value);
  };
  for (const { params, insts, terminator } of order.toReversed()) {
    for (const { args } of [terminator, ...terminator.edges]) use(args);
    for (const inst of insts.toReversed()) {
      define(inst);
      use(inst.args);
    }
    params.forEach(define);
  }
  return most;
}
