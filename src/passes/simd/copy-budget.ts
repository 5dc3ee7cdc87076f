// The budget for code duplication in the lineariser: decides which divergent regions also get an unmasked copy.

import type { DominatorTree } from "../../ir/analysis/dominators.ts";
import type { Loop } from "../../ir/analysis/loops.ts";
import type { Block, Value } from "../../ir/core/module.ts";
import { OPS } from "../../ir/core/ops.ts";
import { defined } from "../../support/assert.ts";
import { TUNING } from "../../target/tuning.ts";

interface Region {
  insts: number;
  /** Only code with side effects, or with several loads, gains much from having no mask. */
  writes: boolean;
  loads: number;
}

export class CopyBudget {
  private readonly subtrees = new Map<Block, Region>();
  private instsLeft: number;

  constructor(tree: DominatorTree, maxInsts: number) {
    for (const block of tree.order.toReversed()) {
      const below = tree.children(block).map((child) => defined(this.subtrees.get(child)));
      this.subtrees.set(block, sum([regionOf(block), ...below]));
    }
    this.instsLeft = Math.min(maxInsts, defined(this.subtrees.get(tree.order[0])).insts + TUNING.extraCopiedInsts);
  }

  /** Whether a block and all that it dominates may be copied. If so, they are charged to the budget. */
  allowsSubtree(block: Block): boolean {
    return this.spend(defined(this.subtrees.get(block)));
  }

  allowsLoop(loop: Loop): boolean {
    return this.spend(sum(loop.blocks.map(regionOf)));
  }

  private spend({ insts, writes, loads }: Region): boolean {
    if ((!writes && loads < TUNING.minUnmaskedLoads) || insts > this.instsLeft) return false;
    this.instsLeft -= insts;
    return true;
  }
}

function regionOf(block: Block): Region {
  const loads = block.insts.filter(({ op }) => op === "load").length;
  return { insts: block.insts.length + 1, writes: block.insts.some(gainsWithoutMask), loads };
}

/** A call to a `noinline` function is smaller with its mask: see call-in-loop.ts. */
function gainsWithoutMask(inst: Value): boolean {
  return OPS[inst.op].effect === "writes" && !(inst.op === "call" && inst.attr.inline === "never");
}

function sum(regions: readonly Region[]): Region {
  return regions.reduce((a, b) => ({
    insts: a.insts + b.insts,
    writes: a.writes || b.writes,
    loads: a.loads + b.loads,
  }));
}
