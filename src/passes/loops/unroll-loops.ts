// Full unrolling of loops with a constant trip count. Every iteration is peeled off, and `simplify`
// then removes the original loop, which has become unreachable. The size budget is larger for a loop
// with `#pragma unroll`, and for one whose unrolling lets a private array be promoted to registers.
// Needs: simplified, scalar code.
// Gives: the innermost eligible loops unrolled. Returns whether there were any; if so, simplify,
// promote variables and call it again for the next level.
// Keeps: reducibility. Loops that contain a barrier stay, unless `withBarriers` is set.

import { countInsts } from "../../ir/analysis/cfg.ts";
import { canonicaliseLoops, closeLoops, type Loop, type LoopForest } from "../../ir/analysis/loops.ts";
import { cloneBlocks } from "../../ir/core/clone.ts";
import type { Block, Func } from "../../ir/core/module.ts";
import { defined } from "../../support/assert.ts";
import { TUNING } from "../../target/tuning.ts";
import { Ranges } from "../scalar/fold/ranges.ts";
import { StaticValues } from "./static-values.ts";
import { maxTripCount } from "./trip-count.ts";

/** `allows` is given the function's estimated size after unrolling, and can veto it. */
export function unrollLoops(fn: Func, withBarriers = false, allows = (_insts: number): boolean => true): boolean {
  const forest = canonicaliseLoops(fn);
  if (forest.loops.length === 0) return false;
  const { chosen, insts } = chooseLoops(fn, forest, withBarriers);
  if (chosen.size === 0 || !allows(insts)) return false;
  for (const loop of closeLoops(fn, forest).loops) {
    const tripCount = chosen.get(loop.header);
    // Peel one extra copy, for the final run of the header that exits the loop.
    if (tripCount !== undefined) peel(fn, loop, tripCount + 1);
  }
  return true;
}

/** Maps the header of each loop to unroll to its trip count, and estimates the new size. No two of them nest. */
function chooseLoops(
  fn: Func,
  forest: LoopForest,
  withBarriers: boolean,
): { chosen: Map<Block, number>; insts: number } {
  const chosen = new Map<Block, number>();
  const statics = new StaticValues(fn, forest);
  const indexArrays = statics.loopsThatIndexArrays();
  const ranges = new Ranges();
  const deferred = new Set<Loop>();
  let budgetLeft = TUNING.maxUnrolledFunctionInsts - countInsts(fn);

  for (const loop of forest.loops) {
    const tripCount =
      deferred.has(loop) || loop.header.unroll === 1
        ? undefined
        : maxTripCount(loop, forest, ranges, TUNING.maxUnrolledTripCount);
    if (tripCount === undefined) continue;
    const size = iterationSize(loop, statics, withBarriers);
    const growth = (tripCount - 1) * size;
    const budget = indexArrays.has(loop) ? TUNING.maxArrayUnrolledInsts : plainBudget(loop, tripCount);
    if (tripCount > 1 && (tripCount * size > budget || growth > budgetLeft)) continue;
    if (size === Infinity) continue;
    budgetLeft -= growth;
    chosen.set(loop.header, tripCount);
    for (let outer = loop.parent; outer; outer = outer.parent) deferred.add(outer);
  }
  return { chosen, insts: TUNING.maxUnrolledFunctionInsts - budgetLeft };
}

function plainBudget({ header, children }: Loop, tripCount: number): number {
  if (header.unroll === "full" || (header.unroll ?? 0) >= tripCount) return TUNING.maxPragmaUnrolledInsts;
  return children.length === 0 ? TUNING.maxUnrolledInsts : 0;
}

/** The estimated size of one unrolled iteration after constant folding. */
function iterationSize(loop: Loop, statics: StaticValues, withBarriers: boolean): number {
  let size = 0;
  for (const { insts, terminator } of loop.blocks) {
    if (!terminator.args.every(statics.has)) size += 4;
    for (const inst of insts) {
      if (!withBarriers && (inst.op === "barrier" || inst.op === "subGroupBarrier")) return Infinity;
      if (!statics.has(inst)) size++;
    }
  }
  return Math.max(size, 1);
}

function peel(fn: Func, loop: Loop, count: number): void {
  let entry = loop.entries[0].edge;
  for (let iteration = 0; iteration < count; iteration++) {
    const copies = cloneBlocks(loop.blocks);
    for (const copy of copies.values()) fn.blocks.push(copy);
    entry.to = defined(copies.get(loop.header));
    entry.to.unroll = undefined;
    [entry] = defined(copies.get(loop.backEdges[0].from)).terminator.edges;
    entry.to = loop.header;
  }
}
