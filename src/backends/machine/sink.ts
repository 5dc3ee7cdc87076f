// Code sinking, the "schedule late" half of Click's global code motion: a pure instruction moves to the least
// frequent block that still dominates its uses. The vectoriser computes masks before the branch that tests whether
// any lane is inactive, and this takes them off the path where none is.
// Keeps: the control-flow graph, and the order of instructions within a block.

import { forEachOperandList } from "../../ir/analysis/cfg.ts";
import type { DominatorTree } from "../../ir/analysis/dominators.ts";
import { MarkMap } from "../../ir/core/mark-map.ts";
import { type Block, isLiteral, type Value } from "../../ir/core/module.ts";
import { OPS } from "../../ir/core/ops.ts";
import { defined } from "../../support/assert.ts";
import type { Placement } from "./block-order.ts";

/** A search climbs the dominator tree at most this far, which keeps the pass linear. */
const MAX_DEPTH = 32;

export function sinkInstructions({ blocks, dominators }: Placement<unknown>): void {
  /** For each value, the nearest block that dominates the uses seen so far. */
  const latest = new MarkMap<Block>();
  const noteUses = (operands: readonly Value[], block: Block): void => {
    for (const operand of operands) {
      if (!isLiteral(operand)) latest.set(operand, commonDominator(dominators, latest.get(operand) ?? block, block));
    }
  };
  const destinationOf = (inst: Value, home: Block): Block => {
    let [best, bestFrequency] = [home, defined(blocks.get(home)).frequency];
    const { index } = defined(blocks.get(home));
    let block = OPS[inst.op].effect === "pure" ? latest.get(inst) : undefined;
    for (let depth = 0; block && block !== home && depth < MAX_DEPTH; depth++, block = dominators.parent(block)) {
      const { loop, frequency } = defined(blocks.get(block));
      const entersLoop = loop !== undefined && loop.first > index;
      if (!entersLoop && frequency < bestFrequency && dominators.dominates(home, block))
        [best, bestFrequency] = [block, frequency];
    }
    return best;
  };

  /** The instructions that sink into each block, in reverse order. */
  const arrivals = new Map<Block, Value[]>();
  for (const block of [...blocks.keys()].reverse()) {
    const { insts } = block;
    block.insts = [];
    forEachOperandList(block, (operands) => noteUses(operands, block));
    for (let i = insts.length - 1; i >= 0; i--) {
      const destination = destinationOf(insts[i], block);
      noteUses(insts[i].args, destination);
      if (destination === block) block.insts.push(insts[i]);
      else if (arrivals.has(destination)) arrivals.get(destination)?.push(insts[i]);
      else arrivals.set(destination, [insts[i]]);
    }
    block.insts.reverse();
  }
  for (const [block, arrived] of arrivals) block.insts = arrived.reverse().concat(block.insts);
}

/** Returns the entry block if the search exceeds MAX_DEPTH, so that the value does not sink. */
function commonDominator(dominators: DominatorTree, a: Block, b: Block): Block {
  let block = a;
  for (let depth = 0; !dominators.dominates(block, b); depth++) {
    block = depth < MAX_DEPTH ? defined(dominators.parent(block)) : dominators.order[0];
  }
  return block;
}
