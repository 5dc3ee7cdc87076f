// Limits promotion so that compile time stays linear. Each piece of a promoted variable may need a
// block parameter at every join where it is live, so thousands of variables that are live across
// thousands of blocks would make the IR quadratic in size. The variables with the lowest cost per
// access are promoted first; most of the rest would be spilled anyway.

import { LoopForest } from "../../ir/analysis/loops.ts";
import type { Block, Func } from "../../ir/core/module.ts";
import { TUNING } from "../../target/tuning.ts";

export interface Lifetime {
  readonly pieces: number;
  readonly accesses: number;
  /** The first and the last block that declare or access it. */
  readonly first: Block;
  readonly last: Block;
}

/** Returns the variables that must stay in memory. Needs blocks in reverse postorder. */
export function variablesOverBudget<T>(fn: Func, variables: readonly T[], lifetimeOf: (variable: T) => Lifetime): T[] {
  let budget = TUNING.promotionBudget + TUNING.promotionBudgetPerBlock * fn.blocks.length;
  const pieces = variables.reduce((sum, variable) => sum + lifetimeOf(variable).pieces, 0);
  if (pieces * fn.blocks.length <= budget) return [];

  const forest = new LoopForest(fn);
  const costs = variables.map((variable) => {
    const lifetime = lifetimeOf(variable);
    const cost = lifetime.pieces * blocksCrossed(lifetime, forest);
    return { variable, cost, costPerAccess: cost / (lifetime.accesses + 1) };
  });
  const refused: T[] = [];
  for (const { variable, cost } of costs.sort((a, b) => a.costPerAccess - b.costPerAccess)) {
    if (cost > budget) refused.push(variable);
    else budget -= cost;
  }
  return refused;
}

/** Estimates the live range in blocks. A variable that is live into a loop stays live to the end of that loop. */
function blocksCrossed({ first, last }: Lifetime, forest: LoopForest): number {
  let end = last;
  for (let loop = forest.loopOf(last); loop && !forest.contains(loop, first); loop = loop.parent) {
    end = loop.blocks[loop.blocks.length - 1];
  }
  return forest.dominators.position(end) - forest.dominators.position(first);
}
