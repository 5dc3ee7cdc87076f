// Unrolls in full the loops whose trips constants decide. A loop is peeled once for each trip, and
// simplifying then finds that nothing is left of it. That pays most when it frees a private array
// to live in registers, so such loops, and those with a pragma, get a larger budget.
// Needs: simplified, scalar code.
// Gives: one level of each nest unrolled, innermost first. It tells whether there was any; simplify,
// promote, and call it again.
// Keeps: reducibility, and unless told otherwise any loop with a barrier in it.

import { countInsts } from "../../ir/analysis/cfg.ts";
import { canonicaliseLoops, closeLoops, type Loop, type LoopForest } from "../../ir/analysis/loops.ts";
import { cloneBlocks } from "../../ir/core/clone.ts";
import type { Block, Func } from "../../ir/core/module.ts";
import { defined } from "../../support/assert.ts";
import { Ranges } from "../scalar/fold/ranges.ts";
import { StaticValues } from "./static-values.ts";
import { maxTrips } from "./trip-count.ts";

// Sizes are of the result, in instructions. The vectoriser multiplies them by up to four.
const PLAIN_BUDGET = 320;
const PRAGMA_BUDGET = 2000;
const ARRAY_BUDGET = 5000;
const FUNCTION_BUDGET = 16_000;
const MAX_TRIPS = 256;

/** `allows` is asked whether the function may grow to about so many instructions. */
export function unrollLoops(fn: Func, withBarriers = false, allows = (_insts: number): boolean => true): boolean {
  const forest = canonicaliseLoops(fn);
  if (forest.loops.length === 0) return false;
  const { chosen, insts } = chooseLoops(fn, forest, withBarriers);
  if (chosen.size === 0 || !allows(insts)) return false;
  for (const loop of closeLoops(fn).loops) {
    const trips = chosen.get(loop.header);
    // The last pass through the header, which leaves, needs a copy too.
    if (trips !== undefined) peel(fn, loop, trips + 1);
  }
  return true;
}

/** The trips of each loop to unroll, by header, and the size that results. None of them holds another. */
function chooseLoops(
  fn: Func,
  forest: LoopForest,
  withBarriers: boolean,
): { chosen: Map<Block, number>; insts: number } {
  const chosen = new Map<Block, number>();
  const statics = new StaticValues(fn, forest);
  const indexArrays = statics.loopsThatIndexArrays();
  const ranges = new Ranges();
  const waiting = new Set<Loop>();
  let room = FUNCTION_BUDGET - countInsts(fn);

  for (const loop of forest.loops) {
    const trips = waiting.has(loop) || loop.header.unroll === 1 ? undefined : maxTrips(loop, forest, ranges, MAX_TRIPS);
    if (trips === undefined) continue;
    const size = tripSize(loop, statics, withBarriers);
    const growth = (trips - 1) * size;
    const budget = indexArrays.has(loop) ? ARRAY_BUDGET : plainBudget(loop, trips);
    if (trips > 1 && (trips * size > budget || growth > room)) continue;
    if (size === Infinity) continue;
    room -= growth;
    chosen.set(loop.header, trips);
    for (let around = loop.parent; around; around = around.parent) waiting.add(around);
  }
  return { chosen, insts: FUNCTION_BUDGET - room };
}

function plainBudget({ header, children }: Loop, trips: number): number {
  if (header.unroll === "full" || (header.unroll ?? 0) >= trips) return PRAGMA_BUDGET;
  return children.length === 0 ? PLAIN_BUDGET : 0;
}

/** What will be left of one trip after folding. */
function tripSize(loop: Loop, statics: StaticValues, withBarriers: boolean): number {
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
  for (let trip = 0; trip < count; trip++) {
    const copies = cloneBlocks(loop.blocks);
    for (const copy of copies.values()) fn.blocks.push(copy);
    entry.to = defined(copies.get(loop.header));
    entry.to.unroll = undefined;
    [entry] = defined(copies.get(loop.backEdges[0].from)).terminator.edges;
    entry.to = loop.header;
  }
}
