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
import type { CpuTarget } from "../../target/cpu.ts";
import { localiseSmallIntegers } from "../lower/localise-small-integers.ts";
import type { Input, KernelBody } from "../workgroup/kernel-body.ts";
import { laneOffsets, runExtent, type Tiling } from "../workgroup/tiling.ts";
import { Divergence } from "./analysis/divergence.ts";
import { type Gang, Shapes, trailingZeros } from "./analysis/shape.ts";
import { WholeVectors } from "./analysis/whole-vectors.ts";
import { Lineariser } from "./linearise.ts";
import { GangValues } from "./widen/gang-values.ts";
import { MemoryWidener } from "./widen/widen-memory.ts";

/** How a parameter differs across the gang: see `Affine`. No offsets means that it does not. */
export interface ParamShape {
  readonly offsets?: readonly number[];
  readonly zeroBits: number;
}

/** Closes the function's loops, which the analysis needs. */
export function analyseGang(fn: Func, gang: Gang, params: readonly ParamShape[]): Divergence {
  localiseSmallIntegers(fn);
  const nesting = new Nesting(fn, closeLoops(fn));
  const shapes = new Shapes(gang);
  const paramShapes = params.map(({ offsets, zeroBits }) =>
    shapes.affine(shapes.oneBase, offsets ?? shapes.noOffsets, zeroBits),
  );
  return new Divergence(fn, paramShapes, nesting, shapes);
}

export function analyseBody({ fn, inputs }: KernelBody, tiling: Tiling): Divergence {
  const gang = { lanes: tiling.lanes, vectors: tiling.items / tiling.lanes };
  return analyseGang(
    fn,
    gang,
    inputs.map((input) => inputShape(input, tiling)),
  );
}

function inputShape(input: Input, tiling: Tiling): ParamShape {
  const everyLane = laneOffsets([tiling.items, 1, 1], 0);
  if (input.kind === "lane") return { offsets: everyLane, zeroBits: 32 };
  if (input.kind === "groupId") return { zeroBits: input.dimension === 0 ? trailingZeros(tiling.groupRun) : 0 };
  if (input.kind !== "position") return { zeroBits: 0 };
  if (tiling.kind === "linear") return { offsets: everyLane, zeroBits: trailingZeros(tiling.items) };
  const step = tiling.tile[input.dimension];
  const isWhole = tiling.localSize && runExtent(tiling.localSize, tiling.groupRun)[input.dimension] <= step;
  return { offsets: laneOffsets(tiling.tile, input.dimension), zeroBits: isWhole ? 32 : trailingZeros(step) };
}

export function vectorise(body: KernelBody, divergence: Divergence, target: CpuTarget): void {
  const { fn } = body;
  const scratch = fn.blocks[0].params.indexOf(body.input({ kind: "scratch" }));
  const source = { ...fn };
  const build = Builder.define(fn);
  const values = new GangValues(build, divergence, target);
  const bases = build.block.params;
  for (const [i, param] of source.blocks[0].params.entries()) {
    const parts = values.eachVector(() => bases[i]);
    values.bind(param, parts);
  }
  new Lineariser(values, new MemoryWidener(values, bases[scratch]), new WholeVectors(source, divergence)).emit(source);
}
