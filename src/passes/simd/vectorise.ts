// Whole-function vectorisation (Karrenberg and Hack): turns the code of one work-item into the code of a gang of them,
// which run in lockstep in the lanes of a few vectors. This file only connects the parts: the divergence analysis, the
// lineariser for control flow, and widen/ for instructions.
// Needs: a kernel body in scalar machine form, except that barriers and sub-group operations remain.
// Gives: the same parameters, each now the base of its shape. Barriers remain, and the whole gang reaches one at once.
//   Sub-group operations are gone: a sub-group is a run of consecutive lanes.
// Keeps: every result, bit for bit, of a program that has no data race and no spin loop.

import { closeLoops } from "../../ir/analysis/loops.ts";
import { Nesting } from "../../ir/analysis/structure.ts";
import { Builder } from "../../ir/core/builder.ts";
import type { Func } from "../../ir/core/module.ts";
import { type Input, inputParam, kernelBodyOf } from "../../ir/workgroup/kernel-body.ts";
import { laneOffsets, runExtent, type Tiling } from "../../ir/workgroup/tiling.ts";
import { localiseSmallIntegers } from "../lower/localise-small-integers.ts";
import { Divergence } from "./analysis/divergence.ts";
import { type Shape, Shapes, trailingZeros } from "./analysis/shape.ts";
import { WholeVectors } from "./analysis/whole-vectors.ts";
import { Lineariser } from "./linearise.ts";
import { GangValues, type VectoriserOptions } from "./widen/gang-values.ts";
import { widenBlock } from "./widen/widen-inst.ts";
import { MemoryWidener } from "./widen/widen-memory.ts";

/** The divergence analysis of a kernel body. It first puts the function in the form that the analysis needs. */
export function analyseBody(fn: Func): Divergence {
  const { tiling, inputs } = kernelBodyOf(fn);
  localiseSmallIntegers(fn);
  const shapes = new Shapes({ lanes: tiling.lanes, vectors: tiling.items / tiling.lanes });
  const paramShapes = inputs.map((input) => inputShape(input, tiling, shapes));
  return new Divergence(fn, paramShapes, new Nesting(fn, closeLoops(fn)), shapes);
}

function inputShape(input: Input, tiling: Tiling, shapes: Shapes): Shape {
  const laneNumbers = laneOffsets([tiling.items, 1, 1], 0);
  if (input.kind === "lane") return shapes.affine(shapes.oneBase, laneNumbers, 32);
  if (input.kind === "groupId") return shapes.uniform(input.dimension === 0 ? trailingZeros(tiling.groupRun) : 0);
  if (input.kind !== "position") return shapes.uniform();
  if (tiling.kind === "linear") return shapes.affine(shapes.oneBase, laneNumbers, trailingZeros(tiling.items));
  const step = tiling.tile[input.dimension];
  const isOnlyTile = tiling.localSize && runExtent(tiling.localSize, tiling.groupRun)[input.dimension] <= step;
  const offsets = laneOffsets(tiling.tile, input.dimension);
  return shapes.affine(shapes.oneBase, offsets, isOnlyTile ? 32 : trailingZeros(step));
}

/** A caller that has an up-to-date analysis can pass it. */
export function vectorise(fn: Func, options: VectoriserOptions, divergence = analyseBody(fn)): void {
  const source = { ...fn };
  const build = Builder.define(fn);
  const values = new GangValues(build, divergence, options);
  const bases = build.block.params;
  for (const [i, param] of source.blocks[0].params.entries()) {
    const parts = values.eachVector(() => bases[i]);
    values.bind(param, parts);
  }
  const memory = new MemoryWidener(values, inputParam(fn, { kind: "scratch" }));
  const whole = new WholeVectors(source, divergence);
  new Lineariser(values, (block, mask) => widenBlock(block, mask, values, memory, whole)).emit(source);
}
