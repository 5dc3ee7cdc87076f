// Block coarsening (Ivanov and others, "Retargeting and Respecializing GPU Workloads"): a thread block runs several
// consecutive work-groups, and each thread interleaves the work-items that have its local id in them. A thread then has
// several independent loads in flight, and the groups share the start of the block, its barriers and whatever does not
// depend on the group's id.
//
// This is whole-function vectorisation with a gang of one-lane vectors, one for each group. A branch that depends only
// on the thread is uniform in that gang, and stays a branch.
// Needs: a kernel body with 32-bit ids, for which `mayCoarsen` holds, and whose groups all reach the same barriers.
// Gives: a body whose group id along that axis is the block's. Each group has its own part of local memory.
// Keeps: every result of a program that has no data race.

import { someInst } from "../../ir/analysis/cfg.ts";
import { closeLoops } from "../../ir/analysis/loops.ts";
import { Nesting } from "../../ir/analysis/structure.ts";
import { Builder } from "../../ir/core/builder.ts";
import { cloneInst } from "../../ir/core/clone.ts";
import { LAUNCH } from "../../ir/core/launch-block.ts";
import { type Block, type Func, isSubGroupOperation, undef, type Value } from "../../ir/core/module.ts";
import { OPS } from "../../ir/core/ops.ts";
import { I1, I32, VOID } from "../../ir/core/types.ts";
import { type Input, inputParam, kernelBodyOf } from "../../ir/workgroup/kernel-body.ts";
import { GPU_TARGET, type GpuTarget } from "../../target/gpu.ts";
import { summarise } from "../scalar/call-graph.ts";
import { Divergence } from "../simd/analysis/divergence.ts";
import { type Shape, Shapes } from "../simd/analysis/shape.ts";
import { Lineariser } from "../simd/linearise.ts";
import { GangValues, type Mask, type Parts } from "../simd/widen/gang-values.ts";
import { exitUnless } from "./guard-grid-edges.ts";

export interface Coarsening {
  readonly dimension: number;
  readonly factor: number;
  /** From one group's local memory to the next's. */
  readonly localStrideBytes: number;
  /** Whether the factor may not divide the number of groups, so that the last block has fewer. */
  readonly isRagged: boolean;
}

/**
 * Groups that run in lockstep cannot wait for each other, so nothing may be able to read another group's progress.
 * Private arrays are left out because they would need a copy for each group.
 */
export function mayCoarsen(fn: Func): boolean {
  const used = new Set(
    fn.blocks.flatMap(({ insts, terminator }) =>
      [...insts, terminator, ...terminator.edges].flatMap(({ args }) => args),
    ),
  );
  const { inputs } = kernelBodyOf(fn);
  const usesFrame = inputs.some(({ kind }, index) => kind === "frame" && used.has(fn.blocks[0].params[index]));
  const mayWait = (inst: Value): boolean =>
    isSubGroupOperation(inst) ||
    inst.op === "fence" ||
    (inst.op === "atomic" && used.has(inst)) ||
    (inst.op === "load" && inst.attr.volatile === true) ||
    (inst.op === "call" && summarise(inst.attr).touchesSharedMemory);
  return !usesFrame && !someInst(fn, mayWait);
}

/** Finds what differs between the groups of a block. Closes the loops. */
export function analyseGroups(fn: Func, { dimension, factor, localStrideBytes }: Coarsening): Divergence {
  const shapes = new Shapes({ lanes: 1, vectors: factor });
  const stepping = (step: number): Shape =>
    shapes.affine(
      shapes.oneBase,
      shapes.oneBase.map((_, group) => group * step),
      0,
    );
  const shapeOf = (input: Input): Shape => {
    if (input.kind === "scratch") return stepping(localStrideBytes);
    return input.kind === "groupId" && input.dimension === dimension ? stepping(1) : shapes.uniform();
  };
  return new Divergence(fn, kernelBodyOf(fn).inputs.map(shapeOf), new Nesting(fn, closeLoops(fn)), shapes);
}

export function coarsenGroups(fn: Func, coarsening: Coarsening): void {
  const { dimension, factor, isRagged } = coarsening;
  const field = (offsetBytes: number): Value =>
    inputParam(fn, { kind: "launchField", offsetBytes: offsetBytes + 8 * dimension, type: I32 });
  const groupId = (): Value => inputParam(fn, { kind: "groupId", dimension, type: I32 });
  const [first, group] = [field(LAUNCH.firstGroup), groupId()];
  if (isRagged) exitUnless(fn, (build) => build.op("ult", build.op("sub", group, first), field(LAUNCH.partGroupCount)));

  const divergence = analyseGroups(fn, coarsening);
  // A warp whose threads chose different copies of some code would run both, so data must not decide.
  const isCoherent = fn.blocks.every(({ terminator }) =>
    terminator.args.every((arg) => isBoundsCheck(arg, divergence)),
  );
  const disabled = new Set(["uniform-conditions", ...(isCoherent ? [] : ["unmasked-copies"])]);
  const source = { ...fn };
  const build = Builder.define(fn);
  const values = new GangValues(build, divergence, { target: GPU_TARGET, disabled });
  const block = build.op("sub", groupId(), field(LAUNCH.firstGroup));
  const start = build.op("add", build.op("mul", block, factor), field(LAUNCH.firstGroup));
  for (const [index, param] of source.blocks[0].params.entries()) {
    const base = param === group ? start : build.block.params[index];
    values.bind(
      param,
      values.eachVector(() => base),
    );
  }
  const widen = ({ insts }: Block, mask: Mask): void => {
    for (const inst of insts) {
      build.location = inst.location;
      values.bind(inst, replicate(inst, mask, values));
    }
  };
  new Lineariser(values, widen).emit(source);
}

/** Whether a condition only compares ids with bounds, and so is the same in all groups of nearly every block. */
function isBoundsCheck(condition: Value, divergence: Divergence): boolean {
  const work = new Set([condition]);
  for (const value of work) {
    if (divergence.shapeOf(value).kind === "affine") continue;
    if (value.type !== I1 || value.op === "param") return false;
    for (const arg of value.args) work.add(arg);
  }
  return true;
}

/** Emits an instruction once for each group, or once for all the groups that can share it. */
function replicate(inst: Value, mask: Mask, values: GangValues<GpuTarget>): Parts {
  const { build, divergence } = values;
  const shape = values.shapeOf(inst);
  const isOnBases = divergence.appliesToBases(inst);
  const operands = inst.args.map((arg) => (isOnBases ? values.of(arg).parts : values.vectors(values.of(arg))));
  const emit = (group: number, activeIn: readonly number[]): Value => {
    const clone = cloneInst(
      inst,
      operands.map((parts) => parts[group]),
    );
    // Some group is always active, and no pure operation traps.
    if (mask && activeIn.length < mask.length && OPS[inst.op].effect !== "pure") {
      const isActive = activeIn.map((each) => mask[each]).reduce((a, b) => build.op("or", a, b));
      return emitIf(isActive, clone, build);
    }
    build.block.insts.push(clone);
    return clone;
  };
  const groups = values.eachVector((group) => group);
  if (inst.op === "barrier") return [emit(0, groups)];
  if (shape.kind === "varying") return values.eachVector((group) => emit(group, [group]));
  return values.eachBase(shape, (base) =>
    emit(
      base,
      groups.filter((group) => shape.bases[group] === base),
    ),
  );
}

/** The assembler turns a branch around one instruction into a predicate. */
function emitIf(condition: Value, inst: Value, build: Builder): Value {
  const results = inst.type === VOID ? [] : [inst];
  const [taken, after] = [build.newBlock(), build.newBlock(results.map(({ type }) => type))];
  build.branch(condition, taken, { to: after, args: results.map(({ type }) => undef(type)) });
  build.block = taken;
  taken.insts.push(inst);
  build.jump(after, results);
  build.block = after;
  return after.params[0] ?? inst;
}
