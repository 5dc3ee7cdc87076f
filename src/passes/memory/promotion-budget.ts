// Decides which variables are too dear to promote. Each piece of a promoted variable may need an
// argument on every edge that it lives across, so thousands of variables that live across thousands
// of blocks would make the function's size quadratic. Most of them would be spilled in any case.

import { LoopForest } from "../../ir/analysis/loops.ts";
import type { Block, Func } from "../../ir/core/module.ts";

// A cost is a count of pieces times the blocks that they live across.
const FIXED_BUDGET = 500_000;
const BUDGET_PER_BLOCK = 16;

export interface Lifetime {
  readonly pieces: number;
  readonly accesses: number;
  /** The first and the last block that declare or access it. */
  readonly first: Block;
  readonly last: Block;
}

/** Gives those that do not fit the budget, which are the least used. Needs blocks in reverse postorder. */
export function rationPromotion<T>(fn: Func, variables: readonly T[], lifetimeOf: (variable: T) => Lifetime): T[] {
  let budget = FIXED_BUDGET + BUDGET_PER_BLOCK * fn.blocks.length;
  const pieces = variables.reduce((sum, variable) => sum + lifetimeOf(variable).pieces, 0);
  if (pieces * fn.blocks.length <= budget) return [];

  const forest = new LoopForest(fn);
  const priced = variables.map((variable) => {
    const lifetime = lifetimeOf(variable);
    const cost = lifetime.pieces * blocksCrossed(lifetime, forest);
    return { variable, cost, costPerAccess: cost / (lifetime.accesses + 1) };
  });
  const refused: T[] = [];
  for (const { variable, cost } of priced.sort((a, b) => a.costPerAccess - b.costPerAccess)) {
    if (cost > budget) refused.push(variable);
    else budget -= cost;
  }
  return refused;
}

/** A variable from outside a loop lives to the loop's end. */
function blocksCrossed({ first, last }: Lifetime, forest: LoopForest): number {
  let end = last;
  for (let loop = forest.loopOf(last); loop && !forest.contains(loop, first); loop = loop.parent) {
    end = loop.blocks[loop.blocks.length - 1];
  }
  return forest.dominators.position(end) - forest.dominators.position(first);
}
