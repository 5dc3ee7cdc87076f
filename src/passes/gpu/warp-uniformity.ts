// Uniformity analysis for a GPU: the vectoriser's analysis, with one warp as the gang.

import { closeLoops } from "../../ir/analysis/loops.ts";
import { Nesting } from "../../ir/analysis/structure.ts";
import type { Func } from "../../ir/core/module.ts";
import { type Input, kernelBodyOf } from "../../ir/workgroup/kernel-body.ts";
import { WARP_SIZE } from "../../target/gpu.ts";
import { Divergence } from "../simd/analysis/divergence.ts";
import { type Shape, Shapes, VARYING } from "../simd/analysis/shape.ts";

/** For a kernel body. `blockWidth` is the block's size along x, if known. Closes the loops. */
export function analyseWarp(fn: Func, blockWidth?: number): Divergence {
  const shapes = new Shapes({ lanes: WARP_SIZE, vectors: 1 });
  const laneIds = Array.from({ length: WARP_SIZE }, (_, lane) => lane);
  const shapeOf = (input: Input): Shape => {
    // Every thread has its own private memory, although all use the same addresses for it.
    if (input.kind === "frame") return VARYING;
    if (input.kind !== "position") return shapes.uniform();
    // Unless rows are made of whole warps, a warp may wrap from one row to the next.
    if (blockWidth === undefined || blockWidth % WARP_SIZE !== 0) return VARYING;
    return input.dimension === 0 ? shapes.affine(shapes.oneBase, laneIds, Math.log2(WARP_SIZE)) : shapes.uniform();
  };
  return new Divergence(fn, kernelBodyOf(fn).inputs.map(shapeOf), new Nesting(fn, closeLoops(fn)), shapes);
}
