// The dominator tree, by the iterative method of Cooper, Harvey and Kennedy.

import { defined } from "../../support/assert.ts";
import type { Block, Func } from "../core/module.ts";
import { reversePostorder } from "./cfg.ts";

export class DominatorTree {
  /** The reachable blocks in reverse postorder. The arrays below are indexed by position in it. */
  readonly order: readonly Block[];
  /** A fallback for `Block.position`, which any later tree over the same function overwrites. */
  private positions: Map<Block, number> | undefined;
  private readonly parents: Int32Array;
  private readonly childLists: Block[][];
  /** A block dominates those whose preorder number is within `subtreeSizes` of its own. */
  private readonly preorder: Int32Array;
  private readonly subtreeSizes: Int32Array;

  constructor(fn: Func) {
    const order = reversePostorder(fn);
    this.order = order;
    for (let i = 0; i < order.length; i++) order[i].position = i;
    this.parents = this.findParents();

    this.childLists = order.map(() => []);
    this.subtreeSizes = new Int32Array(order.length).fill(1);
    for (let i = order.length - 1; i > 0; i--) this.subtreeSizes[this.parents[i]] += this.subtreeSizes[i];
    this.preorder = new Int32Array(order.length);
    const numbered = new Int32Array(order.length).fill(1);
    for (let i = 1; i < order.length; i++) {
      const parent = this.parents[i];
      this.childLists[parent].push(order[i]);
      this.preorder[i] = this.preorder[parent] + numbered[parent];
      numbered[parent] += this.subtreeSizes[i];
    }
  }

  isReachable(block: Block): boolean {
    return this.find(block) !== undefined;
  }

  /** The block's index in `order`. */
  position(block: Block): number {
    return defined(this.find(block), "a reachable block");
  }

  /** The immediate dominator. The entry has none. */
  parent(block: Block): Block | undefined {
    const position = this.position(block);
    return position === 0 ? undefined : this.order[this.parents[position]];
  }

  /** In reverse postorder. */
  children(block: Block): readonly Block[] {
    return this.childLists[this.position(block)];
  }

  /** Every block dominates itself. */
  dominates(above: Block, below: Block): boolean {
    const position = this.position(above);
    const distance = this.preorder[this.position(below)] - this.preorder[position];
    return distance >= 0 && distance < this.subtreeSizes[position];
  }

  private find(block: Block): number | undefined {
    if (this.order[block.position] === block) return block.position;
    this.positions ??= new Map(this.order.map((each, position) => [each, position]));
    return this.positions.get(block);
  }

  private findParents(): Int32Array {
    const incoming: number[][] = this.order.map(() => []);
    this.order.forEach((block, from) => {
      const { edges } = block.terminator;
      for (let i = 0; i < edges.length; i++) incoming[edges[i].to.position].push(from);
    });
    const parents = new Int32Array(this.order.length).fill(-1);
    parents[0] = 0;
    for (let changed = true; changed; ) {
      changed = false;
      for (let block = 1; block < parents.length; block++) {
        let parent = -1;
        // Intersecting from the last predecessor to the first keeps a join with many edges linear in time.
        for (let i = incoming[block].length - 1; i >= 0; i--) {
          const from = incoming[block][i];
          if (parents[from] >= 0) parent = parent < 0 ? from : commonAncestor(parents, parent, from);
        }
        if (parents[block] !== parent) changed = true;
        parents[block] = parent;
      }
    }
    return parents;
  }
}

function commonAncestor(parents: Int32Array, first: number, second: number): number {
  let a = first;
  let b = second;
  while (a !== b) {
    if (a > b) a = parents[a];
    else b = parents[b];
  }
  return a;
}
