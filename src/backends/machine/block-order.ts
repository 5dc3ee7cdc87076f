// Block placement: reverse postorder with each loop made contiguous, and static estimates of block frequency.

import type { DominatorTree } from "../../ir/analysis/dominators.ts";
import { type Loop, LoopForest } from "../../ir/analysis/loops.ts";
import type { Block, Func } from "../../ir/core/module.ts";
import { defined } from "../../support/assert.ts";
import type { MachineBlock, MachineLoop } from "./function.ts";

const ASSUMED_TRIP_COUNT = 8;
/** Repeated halving must not underflow: the register allocator takes a spill cost of 0 to mean "never spilled". */
const MIN_FREQUENCY = 2 ** -500;

export interface Placement<I> {
  /** An empty machine block for each reachable block, in the order of their code. */
  readonly blocks: ReadonlyMap<Block, MachineBlock<I>>;
  readonly dominators: DominatorTree;
}

/** The graph must be reducible. */
export function placeBlocks<I>(fn: Func): Placement<I> {
  const forest = new LoopForest(fn);
  const placed = new Map<Block, MachineBlock<I>>();

  const frequencyOf = (block: Block): number => {
    const dominator = forest.dominators.parent(block);
    if (!dominator) return 1;
    const [loop, dominatorLoop] = [forest.loopOf(block), forest.loopOf(dominator)];
    const { frequency } = defined(placed.get(dominator));
    if (loop !== dominatorLoop)
      return frequency * ASSUMED_TRIP_COUNT ** ((loop?.depth ?? 0) - (dominatorLoop?.depth ?? 0));
    const sides = dominator.terminator.edges.filter(({ to }) => forest.loopOf(to) === loop || forest.loopHeadedBy(to));
    const isConditional = sides.length > 1 && incomingCounts.get(block) === 1;
    return isConditional ? frequency / 2 : frequency;
  };

  const place = (blocks: readonly Block[], loop: Loop | undefined, machineLoop: MachineLoop | undefined): void => {
    for (const block of blocks) {
      const own = forest.loopOf(block);
      if (own === loop) {
        const frequency = Math.max(MIN_FREQUENCY, frequencyOf(block));
        placed.set(block, {
          index: placed.size,
          loop: machineLoop,
          frequency,
          params: [],
          insts: [],
          edges: [],
          code: [],
        });
      } else if (own?.header === block && own.parent === loop) {
        const inner: MachineLoop = { parent: machineLoop, first: placed.size, last: placed.size };
        place(own.blocks, own, inner);
        inner.last = placed.size - 1;
      }
    }
  };

  const incomingCounts = new Map<Block, number>();
  for (const { terminator } of forest.dominators.order) {
    for (const { to } of terminator.edges) incomingCounts.set(to, (incomingCounts.get(to) ?? 0) + 1);
  }
  place(forest.dominators.order, undefined, undefined);
  return { blocks: placed, dominators: forest.dominators };
}
