// If-conversion. A diamond or triangle with cheap sides is executed speculatively, and its results are
// chosen with selects. Two branches with a common target, as `a && b` and `a || b` give, are folded
// into one branch in the same way.
// Needs: simplified code.
// Gives: fewer blocks. Returns whether it changed anything.
// Keeps: reducibility.

import { definingBlocks, forEachOperandList, predecessors, removeUnreachable } from "../../ir/analysis/cfg.ts";
import { DominatorTree } from "../../ir/analysis/dominators.ts";
import { LoopForest } from "../../ir/analysis/loops.ts";
import { Builder } from "../../ir/core/builder.ts";
import { type Block, type Edge, FALSE, type Func, sameValue, TRUE, type Value } from "../../ir/core/module.ts";
import { OPS } from "../../ir/core/ops.ts";
import { applyForwarding } from "../../ir/core/rewrite.ts";
import { I1 } from "../../ir/core/types.ts";
import { TUNING } from "../../target/tuning.ts";
import { isSafeToLoad } from "../memory/speculation.ts";
import { type AccessPair, mergeSides, pairAccesses } from "./pair-accesses.ts";

export function convertIfs(fn: Func): boolean {
  removeUnreachable(fn);
  let changed = formDiamonds(fn);
  const converter = new Converter(fn);
  // Postorder visits inner branches before the branches around them.
  for (const block of fn.blocks.toReversed()) {
    while (block.terminator.kind === "branch" && (converter.convertDiamond(block) || converter.foldBranches(block))) {
      changed = true;
    }
  }
  if (changed) {
    removeUnreachable(fn);
    applyForwarding(fn);
  }
  return changed;
}

/**
 * A condition such as `a && (b || c)` reaches each side of its `if` by several edges. Where the sides have
 * accesses to merge, this routes all those edges through one new branch, which makes them a diamond.
 */
function formDiamonds(fn: Func): boolean {
  const candidates = fn.blocks.filter(({ terminator: { kind, edges } }) => {
    const sides = edges.map(({ to }) => to);
    if (kind !== "branch" || sides[0] === sides[1] || !sides.every(isStraight)) return false;
    const [ifTrue, ifFalse] = sides.map(({ terminator }) => terminator.edges[0]);
    return ifTrue.to === ifFalse.to && Boolean(planDiamond(sides, ifTrue, ifFalse)?.length);
  });
  if (candidates.length === 0) return false;

  const incoming = predecessors(fn);
  const tree = new DominatorTree(fn);
  const definedIn = definingBlocks(fn);
  const taken = new Set<Block>();
  for (const block of candidates) {
    const { args, edges, location } = block.terminator;
    const sides = edges.map(({ to }) => to);
    const entries = sides.flatMap((side) => incoming.get(side) ?? []);
    if (entries.length === 2 || sides.some((side) => taken.has(side))) continue;
    // Each side gains the other's predecessors, so its operands must be available there too.
    const isAvailable = (value: Value): boolean => {
      const definition = definedIn.get(value);
      return !definition || entries.every(({ from }) => tree.dominates(definition, from));
    };
    const hasOperands = (side: Block): boolean => {
      const operands: Value[] = [];
      forEachOperandList(side, (list) => operands.push(...list));
      return operands.every((operand) => definedIn.get(operand) === side || isAvailable(operand));
    };
    const isLoopHeader = entries.some(({ from, edge }) => tree.position(from) >= tree.position(edge.to));
    if (isLoopHeader || !sides.every(hasOperands)) continue;

    const build = new Builder(fn, block);
    const head = build.newBlock([I1]);
    for (const { edge } of entries) {
      edge.args = [edge.to === sides[0] ? TRUE : FALSE];
      edge.to = head;
    }
    build.location = location;
    build.jump(head, args);
    build.block = head;
    build.branch(head.params[0], sides[0], sides[1]);
    for (const side of sides) taken.add(side);
  }
  if (taken.size > 0) removeUnreachable(fn);
  return taken.size > 0;
}

/** An edge, followed through the block that it enters if that block could be speculated. */
interface Arm {
  readonly blocks: readonly Block[];
  readonly edge: Edge;
}

class Converter {
  private readonly fn: Func;
  private readonly edgeCounts = new Map<Block, number>();
  private loops: LoopForest | undefined;

  constructor(fn: Func) {
    this.fn = fn;
    for (const block of fn.blocks) for (const { to } of block.terminator.edges) this.count(to, 1);
  }

  /** Converts a branch whose edges reach the same block, each directly or through one block that can be speculated. */
  convertDiamond(block: Block): boolean {
    const { args, edges } = block.terminator;
    if (args[0].op === "unlikely") return false;
    const [ifTrue, ifFalse] = edges.map((edge) => this.armOf(edge));
    if (ifTrue.edge.to !== ifFalse.edge.to) return false;
    const sides = [...ifTrue.blocks, ...ifFalse.blocks];
    const pairs = planDiamond(sides, ifTrue.edge, ifFalse.edge);
    if (!pairs) return false;

    const build = this.builderAt(block);
    mergeSides(build, args[0], sides, pairs);
    build.jump(ifTrue.edge.to, selectArguments(build, args[0], ifTrue.edge, ifFalse.edge));
    this.count(ifTrue.edge.to, -1);
    this.mergeSuccessor(block);
    return true;
  }

  /** Folds a branch into the branch of its successor, if the two have a target in common. */
  foldBranches(block: Block): boolean {
    const { args, edges } = block.terminator;
    for (const [side, { to: second }] of edges.entries()) {
      if (second.terminator.kind !== "branch" || !this.hasOnePredecessor(second)) continue;
      const direct = this.armOf(edges[1 - side]);
      const arms = second.terminator.edges.map((edge) => this.armOf(edge));
      const shared = arms.findIndex(({ edge }) => edge.to === direct.edge.to);
      if (shared < 0) continue;
      const indirect = arms[shared];
      const speculated = [second, ...indirect.blocks, ...direct.blocks];
      if (!isCheap(speculated, indirect.edge, direct.edge)) continue;
      // A loop would select in every iteration the values that it needs only when it ends.
      if (countSelects(indirect.edge, direct.edge) > 0 && this.leavesLoop(block, direct.edge)) continue;

      const build = this.builderAt(block);
      for (const { insts } of speculated) block.insts.push(...insts);
      const reachesSecond = side === 0 ? args[0] : build.not(args[0]);
      const [test] = second.terminator.args;
      const avoidsShared = build.op("and", reachesSecond, shared === 1 ? test : build.not(test));
      const joined = { to: direct.edge.to, args: selectArguments(build, reachesSecond, indirect.edge, direct.edge) };
      build.branch(avoidsShared, second.terminator.edges[1 - shared], joined);
      this.count(joined.to, -1);
      return true;
    }
    return false;
  }

  private armOf(edge: Edge): Arm {
    const { to } = edge;
    if (!isStraight(to) || !this.hasOnePredecessor(to)) return { blocks: [], edge };
    return { blocks: [to], edge: to.terminator.edges[0] };
  }

  /** The loops are found once, since converting a branch moves no block into or out of one. */
  private leavesLoop(from: Block, { to }: Edge): boolean {
    this.loops ??= new LoopForest(this.fn);
    const loop = this.loops.loopOf(from);
    return loop !== undefined && !this.loops.contains(loop, to);
  }

  private hasOnePredecessor(block: Block): boolean {
    return this.edgeCounts.get(block) === 1 && block.params.length === 0;
  }

  private count(block: Block, change: number): void {
    this.edgeCounts.set(block, (this.edgeCounts.get(block) ?? 0) + change);
  }

  private builderAt(block: Block): Builder {
    const build = new Builder(this.fn, block);
    build.location = block.terminator.location;
    return build;
  }

  /**
   * Merges the join block in, so that an enclosing diamond has a single block as its side. A long one is
   * left to `simplify`, since copying it at every level would be quadratic.
   */
  private mergeSuccessor(block: Block): void {
    const [{ to: next, args }] = block.terminator.edges;
    if (this.edgeCounts.get(next) !== 1 || next.insts.length > TUNING.maxSpeculatedInsts) return;
    for (const [index, param] of next.params.entries()) param.forward = args[index];
    block.insts.push(...next.insts);
    block.terminator = next.terminator;
  }
}

function isStraight({ params, terminator }: Block): boolean {
  return params.length === 0 && terminator.kind === "jump";
}

/** The accesses to merge, if converting a diamond or triangle is both possible and cheap. */
function planDiamond(sides: readonly Block[], ifTrue: Edge, ifFalse: Edge): AccessPair[] | undefined {
  if (sides.some(isLong)) return undefined;
  const pairs = sides.length === 2 ? pairAccesses(sides, (inst) => costOf(inst) < Infinity) : [];
  return pairs && isCheap(sides, ifTrue, ifFalse, pairs) ? pairs : undefined;
}

function isLong({ insts }: Block): boolean {
  return insts.length > 2 * TUNING.maxSpeculatedInsts;
}

function isCheap(speculated: readonly Block[], first: Edge, second: Edge, pairs: readonly AccessPair[] = []): boolean {
  if (speculated.some(isLong)) return false;
  let cost = countSelects(first, second) / 2 - TUNING.mergedAccessSaving * pairs.length;
  for (const { insts } of speculated) {
    for (const inst of insts) {
      if (!pairs.some(({ ifTrue, ifFalse }) => inst === ifTrue || inst === ifFalse)) cost += costOf(inst);
    }
  }
  return cost <= TUNING.maxSpeculatedInsts;
}

function countSelects(first: Edge, second: Edge): number {
  return first.args.filter((arg, index) => !sameValue(arg, second.args[index])).length;
}

function costOf(inst: Value): number {
  switch (inst.op) {
    case "load":
      return isSafeToLoad(inst) && inst.attr.space !== "local" ? 1 : Infinity;
    case "sdiv":
    case "udiv":
    case "srem":
    case "urem":
      return inst.args[1].op === "const" ? TUNING.slowInstCost / 2 : Infinity;
    case "fdiv":
    case "sqrt":
      return TUNING.slowInstCost;
    case "bitcast":
    case "bounded":
    case "address":
      return 0;
    default:
      return OPS[inst.op].effect === "pure" ? 1 : Infinity;
  }
}

function selectArguments(build: Builder, condition: Value, ifTrue: Edge, ifFalse: Edge): Value[] {
  return ifTrue.args.map((arg, index) =>
    sameValue(arg, ifFalse.args[index]) ? arg : build.select(condition, arg, ifFalse.args[index]),
  );
}
