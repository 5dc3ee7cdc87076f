// Dominator-based global value numbering, combined with peephole folding and branch folding, in one
// preorder walk of the dominator tree. Each block is visited after all its forward predecessors, so
// the walk skips blocks with no live incoming edge, and replaces parameters that get one value on all
// live edges. Where a branch edge dominates a block, the branch's condition is known to be true or
// false there. So is that of an `assert`, after it.

import { countInsts, type IncomingEdge, removeUnreachable } from "../../../ir/analysis/cfg.ts";
import { DominatorTree } from "../../../ir/analysis/dominators.ts";
import {
  type Block,
  createTerminator,
  FALSE,
  type Func,
  isAllOnes,
  isLiteral,
  TRUE,
  type Value,
} from "../../../ir/core/module.ts";
import { resolve } from "../../../ir/core/rewrite.ts";
import { I1 } from "../../../ir/core/types.ts";
import { Folder } from "../fold/folder.ts";
import { negatedOperand } from "../fold/patterns.ts";
import type { Ranges } from "../fold/ranges.ts";
import { foldTerminator } from "../fold/terminators.ts";
import { assumeInductionRange, loopsOnlyIfTrue } from "./induction-ranges.ts";
import { soleArgument } from "./remove-redundant-params.ts";
import { ValueTable } from "./value-table.ts";

/** Returns whether it folded a branch, and the ranges that it found, including those of induction variables. */
export function numberValues(fn: Func): { readonly foldedBranch: boolean; readonly ranges: Ranges } {
  const numbering = new ValueNumbering(fn);
  return { foldedBranch: numbering.run(), ranges: numbering.ranges };
}

/** How deeply a known condition is decomposed into the operands of `and` and `or`. */
const MAX_CONDITION_DEPTH = 4;

class ValueNumbering extends Folder {
  private readonly tree = new DominatorTree(this.fn);
  private readonly inScope = (block: Block): boolean => block === this.block || this.tree.dominates(block, this.block);
  private readonly table = new ValueTable(countInsts(this.fn), this.inScope);
  private readonly liveEdges = new Map<Block, IncomingEdge[]>();
  private readonly retreatingEdges = new Map<Block, IncomingEdge[]>();
  /** The edges into each block, other than its own back edges. */
  private readonly entryCounts = new Map<Block, number>();
  /** Conditions with a known value, each with the block at the root of the subtree where it is known. */
  private readonly knownConditions = new Map<Value, { readonly block: Block; readonly value: Value }>();
  private foldedBranch = false;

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
    if (this.foldedBranch) removeUnreachable(fn);
    else fn.blocks = [...tree.order];
    return this.foldedBranch;
  }

  protected override append(inst: Value): Value {
    const earliest = this.table.intern(inst, this.block);
    return earliest === inst ? super.append(inst) : earliest;
  }

  /** Records the facts that a block's incoming edges imply. Returns whether the block is reachable. */
  private enter(block: Block): boolean {
    const entries = this.liveEdges.get(block);
    const retreating = this.retreatingEdges.get(block);
    if (retreating) {
      if (retreating.some(({ from }) => !this.tree.dominates(block, from))) return true;
      if (entries?.length === 1 && loopsOnlyIfTrue(block, retreating, this.entryCounts, this.tree)) {
        assumeInductionRange(block, entries[0], retreating, this.ranges);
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
    this.knownConditions.set(condition, { block: this.block, value: holds ? TRUE : FALSE });
    if (condition.op !== (holds ? "and" : "or") || depth === MAX_CONDITION_DEPTH) return;
    for (const operand of condition.args) this.assume(operand, holds, depth + 1);
  }

  private update(operands: Value[]): void {
    for (let i = 0; i < operands.length; i++) {
      if (operands[i].forward) operands[i] = resolve(operands[i]);
      if (operands[i].type !== I1) continue;
      const known = this.knownConditions.get(operands[i]);
      if (known && this.inScope(known.block)) operands[i] = known.value;
    }
  }

  private visit(block: Block): void {
    const { insts } = block;
    block.insts = [];
    for (let i = 0; i < insts.length; i++) {
      const inst = insts[i];
      this.update(inst.args);
      if (inst.op === "assert") {
        if (isAllOnes(inst.args[0])) continue;
        if (!isLiteral(inst.args[0])) this.assume(inst.args[0], true, 0);
      }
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
    if (block.terminator.kind !== kind) this.foldedBranch = true;
    for (const edge of block.terminator.edges) addEdge(this.liveEdges, { from: block, edge });
  }
}

function addEdge(edges: Map<Block, IncomingEdge[]>, incoming: IncomingEdge): void {
  const list = edges.get(incoming.edge.to);
  if (list) list.push(incoming);
  else edges.set(incoming.edge.to, [incoming]);
}
