// One walk down the dominator tree, which folds each instruction, merges equal ones and decides
// branches. It reaches a block after all the edges that enter it from above, so it skips blocks
// that nothing live enters, and sees through parameters that always get the same value.

import { countInsts, type IncomingEdge, removeUnreachable } from "../../../ir/analysis/cfg.ts";
import { DominatorTree } from "../../../ir/analysis/dominators.ts";
import { type Block, createTerminator, FALSE, type Func, TRUE, type Value } from "../../../ir/core/module.ts";
import { resolve } from "../../../ir/core/rewrite.ts";
import { I1 } from "../../../ir/core/types.ts";
import { Folder } from "../fold/folder.ts";
import { negatedOperand } from "../fold/patterns.ts";
import type { Ranges } from "../fold/ranges.ts";
import { foldTerminator } from "../fold/terminators.ts";
import { assumeCounterRange, loopsOnlyIfTrue } from "./counter-ranges.ts";
import { soleArgument } from "./remove-redundant-params.ts";
import { ValueTable } from "./value-table.ts";

/** Tells whether it decided a branch, and gives the ranges that it found, those of counters included. */
export function numberValues(fn: Func): { readonly decidedBranch: boolean; readonly ranges: Ranges } {
  const numberer = new Numberer(fn);
  return { decidedBranch: numberer.run(), ranges: numberer.ranges };
}

/** How far into a tree of `and` and `or` the outcome of a branch is followed. */
const MAX_CONDITION_DEPTH = 4;

class Numberer extends Folder {
  private readonly tree = new DominatorTree(this.fn);
  private readonly inScope = (block: Block): boolean => block === this.block || this.tree.dominates(block, this.block);
  private readonly table = new ValueTable(countInsts(this.fn), this.inScope);
  private readonly liveEdges = new Map<Block, IncomingEdge[]>();
  private readonly retreatingEdges = new Map<Block, IncomingEdge[]>();
  /** The edges into each block, other than its own back edges. */
  private readonly entryCounts = new Map<Block, number>();
  /** The conditions that a branch above `block` has tested. */
  private readonly outcomes = new Map<Value, { readonly block: Block; readonly value: Value }>();
  private decidedBranch = false;

  constructor(fn: Func) {
    super(fn, fn.blocks[0]);
  }

  run(): boolean {
    const { fn, tree } = this;
    tree.order.forEach((from, position) => {
      for (const edge of from.terminator.edges) {
        const retreats = tree.position(edge.to) <= position;
        if (retreats) addEdge(this.retreatingEdges, { from, edge });
        if (retreats && tree.dominates(edge.to, from)) continue;
        this.entryCounts.set(edge.to, (this.entryCounts.get(edge.to) ?? 0) + 1);
      }
    });
    const work = [fn.blocks[0]];
    for (let block = work.pop(); block; block = work.pop()) {
      this.block = block;
      if (block !== fn.blocks[0] && !this.enter(block)) continue;
      this.visit(block);
      const children = tree.children(block);
      for (let i = children.length - 1; i >= 0; i--) work.push(children[i]);
    }
    if (this.decidedBranch) removeUnreachable(fn);
    else fn.blocks = [...tree.order];
    return this.decidedBranch;
  }

  protected override append(inst: Value): Value {
    const earliest = this.table.intern(inst, this.block);
    return earliest === inst ? super.append(inst) : earliest;
  }

  /** Learns what it can from the edges into a block, and tells whether the block can run. */
  private enter(block: Block): boolean {
    const entries = this.liveEdges.get(block);
    const retreating = this.retreatingEdges.get(block);
    if (retreating) {
      if (retreating.some(({ from }) => !this.tree.dominates(block, from))) return true;
      if (entries?.length === 1 && loopsOnlyIfTrue(block, retreating, this.entryCounts, this.tree)) {
        assumeCounterRange(block, entries[0], retreating, this.ranges);
      }
      return entries !== undefined;
    }
    if (!entries) return false;
    block.params.forEach((param, index) => {
      param.forward ??= soleArgument(param, index, entries);
    });
    const { terminator } = entries[0].from;
    if (entries.length === 1 && terminator.kind === "branch") {
      this.assume(terminator.args[0], entries[0].edge === terminator.edges[0], 0);
    }
    return true;
  }

  private assume(condition: Value, holds: boolean, depth: number): void {
    this.outcomes.set(condition, { block: this.block, value: holds ? TRUE : FALSE });
    if (condition.op !== (holds ? "and" : "or") || depth === MAX_CONDITION_DEPTH) return;
    for (const operand of condition.args) this.assume(operand, holds, depth + 1);
  }

  private update(operands: Value[]): void {
    for (let i = 0; i < operands.length; i++) {
      if (operands[i].forward) operands[i] = resolve(operands[i]);
      if (operands[i].type !== I1) continue;
      const outcome = this.outcomes.get(operands[i]);
      if (outcome && this.inScope(outcome.block)) operands[i] = outcome.value;
    }
  }

  private visit(block: Block): void {
    const { insts } = block;
    block.insts = [];
    for (let i = 0; i < insts.length; i++) {
      const inst = insts[i];
      this.update(inst.args);
      this.location = inst.location;
      const value = this.place(inst);
      if (value !== inst) inst.forward = value;
    }

    const { kind, args, edges, location } = block.terminator;
    this.update(args);
    for (const edge of edges) this.update(edge.args);
    const negated = kind === "branch" ? negatedOperand(args[0]) : undefined;
    if (negated) block.terminator = createTerminator("branch", [negated], edges.toReversed(), location);
    block.terminator = foldTerminator(block.terminator);
    if (block.terminator.kind !== kind) this.decidedBranch = true;
    for (const edge of block.terminator.edges) addEdge(this.liveEdges, { from: block, edge });
  }
}

function addEdge(edges: Map<Block, IncomingEdge[]>, incoming: IncomingEdge): void {
  const list = edges.get(incoming.edge.to);
  if (list) list.push(incoming);
  else edges.set(incoming.edge.to, [incoming]);
}
