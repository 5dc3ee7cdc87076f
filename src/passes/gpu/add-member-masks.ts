// Reconverges warps at sub-group operations, by computing each one's member mask: the lanes that reach
// its block in the same iteration of every enclosing loop. The hardware waits for exactly those lanes.
// `activemask` cannot serve, since it gives only the lanes that happen to run together at the moment.
//
// Masks are passed down the dominator tree, in which a loop's exits hang from its preheader. The entry
// has the full mask, and a loop header gets its mask from the preheader or the latch. Any other block
// inherits its parent's mask if it post-dominates the parent, or if all branches between them are
// uniform. Otherwise the parent's lanes hold a ballot on whether they reach the block:
// - If the parent branches straight to the block, the ballot is on the branch condition.
// - If not, lanes vote true on entering the block, and false on any edge that bypasses it. Since
//   compute capability 7.0, votes with the same mask pair up even when they are different instructions.
//   They pair up correctly because every lane casts a parent's votes in reverse postorder.
//
// Lanes that a partial last warp lacks may be in a mask: the hardware treats them as having exited.
// Needs: a kernel with canonical loops, and its uniformity analysis.
// Gives: a member mask as the last operand of each sub-group operation. No later pass may change the
// control flow.

import { type Predecessors, predecessors, splitEdge } from "../../ir/analysis/cfg.ts";
import type { Loop, LoopForest } from "../../ir/analysis/loops.ts";
import { Builder } from "../../ir/core/builder.ts";
import {
  addParam,
  type Block,
  constant,
  createValue,
  FALSE,
  type Func,
  isSubGroupOperation,
  TRUE,
  type Value,
} from "../../ir/core/module.ts";
import { I32 } from "../../ir/core/types.ts";
import { defined } from "../../support/assert.ts";
import type { Divergence } from "../simd/analysis/divergence.ts";

export function addMemberMasks(fn: Func, divergence: Divergence): void {
  const operations = fn.blocks.flatMap((block) =>
    block.insts.filter(isSubGroupOperation).map((inst) => ({ block, inst })),
  );
  if (operations.length === 0) return;
  const masks = new MemberMasks(fn, divergence);
  for (const { block, inst } of operations) inst.args.push(masks.of(block));
  masks.finish();
}

class MemberMasks {
  private readonly fn: Func;
  private readonly divergence: Divergence;
  private readonly forest: LoopForest;
  private readonly incoming: Predecessors;
  private readonly masks = new Map<Block, Value>();
  /** The loops whose header has a mask parameter that the edges do not pass yet. */
  private readonly openLoops: Loop[] = [];
  /** By parent: the blocks that lanes vote true on entering, and so must vote false on bypassing. */
  private readonly votedChildren = new Map<Block, Block[]>();

  constructor(fn: Func, divergence: Divergence) {
    this.fn = fn;
    this.divergence = divergence;
    this.forest = divergence.nesting.loops;
    this.incoming = predecessors(fn);
    this.masks.set(fn.blocks[0], constant(I32, -1));
  }

  /** The mask of a block, which is computed on demand along with those of its ancestors. */
  of(block: Block): Value {
    const path: Block[] = [];
    for (let each = block; !this.masks.has(each); each = defined(this.parentOf(each))) path.push(each);
    for (const each of path.reverse()) this.masks.set(each, this.derive(each));
    return defined(this.masks.get(block));
  }

  /** Passes masks around the loops, and adds the false votes. */
  finish(): void {
    // The mask of a latch may add further loops to the list.
    for (const { entries, backEdges } of this.openLoops) {
      for (const { from, edge } of [...entries, ...backEdges]) edge.args.push(this.of(from));
    }
    if (this.votedChildren.size === 0) return;
    for (const block of this.forest.dominators.order) {
      const { kind, edges } = block.terminator;
      if (kind === "return") block.insts.push(...this.falseVotes(block, undefined));
      for (const edge of edges) {
        const votes = this.position(edge.to) > this.position(block) ? this.falseVotes(block, edge.to) : [];
        if (votes.length > 0) (kind === "jump" ? block : splitEdge(this.fn, edge)).insts.push(...votes);
      }
    }
  }

  private derive(block: Block): Value {
    const parent = defined(this.parentOf(block));
    const parentMask = this.of(parent);
    const loop = this.forest.loopHeadedBy(block);
    if (loop) {
      if (!this.losesLanes(loop)) return parentMask;
      this.openLoops.push(loop);
      return addParam(block, I32);
    }
    if (!this.mayBeBypassed(block)) return parentMask;

    const { kind, args, edges } = parent.terminator;
    if (kind === "branch" && this.incoming.get(block)?.length === 1 && edges.some(({ to }) => to === block)) {
      const build = new Builder(this.fn, parent);
      const isTaken = edges[0].to === block ? args[0] : build.not(args[0]);
      return build.emit("subGroupBallot", I32, [isTaken, parentMask], undefined);
    }
    this.votedChildren.set(parent, [...(this.votedChildren.get(parent) ?? []), block]);
    const vote = ballot(TRUE, parentMask);
    block.insts.unshift(vote);
    return vote;
  }

  /** The immediate dominator or, if that is in loops that the block is not in, the outermost one's preheader. */
  private parentOf(block: Block): Block | undefined {
    const { forest } = this;
    let parent = forest.dominators.parent(block);
    for (let loop = parent && forest.loopOf(parent); loop && !forest.contains(loop, block); loop = loop.parent) {
      parent = loop.entries[0].from;
    }
    return parent;
  }

  /** Whether some lanes may leave a loop in an earlier iteration than others. */
  private losesLanes({ header, backEdges }: Loop): boolean {
    for (let block = backEdges[0].from; block !== header; block = defined(this.parentOf(block))) {
      if (this.mayBeBypassed(block)) return true;
    }
    return false;
  }

  /** Whether some of the parent's lanes may reach a block while others do not. */
  private mayBeBypassed(block: Block): boolean {
    if (this.forest.loopHeadedBy(block)) return false;
    const parent = this.parentOf(block);
    const region = new Set([block]);
    for (const each of region) {
      if (each !== parent) for (const { from } of defined(this.incoming.get(each))) region.add(from);
    }
    const between = [...region].slice(1).map(({ terminator }) => terminator);
    const { divergence } = this;
    return (
      between.some(({ edges }) => edges.some(({ to }) => !region.has(to))) &&
      between.some(({ args }) => args.length > 0 && !divergence.shapes.isUniform(divergence.shapeOf(args[0])))
    );
  }

  /** A false vote for each block that a forward edge, or a return, bypasses; innermost parents first. */
  private falseVotes(from: Block, to: Block | undefined): Value[] {
    const votes: Value[] = [];
    const target = to && { parent: this.parentOf(to), position: this.position(to) };
    let passed = -1;
    for (let parent: Block | undefined = from; parent; parent = this.parentOf(parent)) {
      const end = parent === target?.parent ? target.position : Infinity;
      for (const child of this.votedChildren.get(parent) ?? []) {
        if (passed < this.position(child) && this.position(child) < end) votes.push(ballot(FALSE, this.of(parent)));
      }
      if (parent === target?.parent) break;
      passed = this.position(parent);
    }
    return votes;
  }

  private position(block: Block): number {
    return this.forest.dominators.position(block);
  }
}

function ballot(predicate: Value, mask: Value): Value {
  return createValue("subGroupBallot", I32, [predicate, mask], undefined);
}
