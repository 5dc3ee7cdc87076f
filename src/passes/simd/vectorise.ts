// Turns the code of one work-item into the code of a gang of them, run in lockstep.
// Needs: scalar machine form, except that barriers and sub-group operations remain; no result.
// Gives: the same parameters, each now the base of its shape. Barriers remain, and are reached by
//   the whole gang at once. Sub-group operations are gone: a sub-group is 8 lanes in a row.
// Keeps: every result, bit for bit, of a program without data races.

import { closeLoops } from "../../ir/analysis/loops.ts";
import { Nesting } from "../../ir/analysis/structure.ts";
import { Builder } from "../../ir/core/builder.ts";
import type { Func } from "../../ir/core/module.ts";
import { localiseSmallIntegers } from "../lower/localise-small-integers.ts";
import { Divergence } from "./analysis/divergence.ts";
import { type Gang, Shapes } from "./analysis/shape.ts";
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

/** `workspaceParam` is the parameter that holds the address of 4 spare bytes for each lane. */
export function vectorise(fn: Func, divergence: Divergence, workspaceParam: number): void {
  const source = { ...fn };
  const build = Builder.define(fn);
  const values = new GangValues(build, divergence);
  const bases = build.block.params;
  for (const [i, param] of source.blocks[0].params.entries()) {
    const parts = values.eachVector(() => bases[i]);
    values.bind(param, parts);
  }
  new Lineariser(values, new MemoryWidener(values, bases[workspaceParam]), new WholeVectors(source, divergence)).emit(
    source,
  );
}
