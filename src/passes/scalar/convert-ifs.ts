// If-conversion. A diamond or triangle with cheap sides is executed speculatively, and its results are
// chosen with selects. Two branches with a common target, as `a && b` and `a || b` give, are folded
// into one branch in the same way.
// Needs: simplified code.
// Gives: fewer blocks. Returns whether it changed anything.
// Keeps: reducibility.

import { removeUnreachable } from "../../ir/analysis/cfg.ts";
import { Builder } from "../../ir/core/builder.ts";
import type { Block, Edge, Func, Value } from "../../ir/core/module.ts";
import { sameValue } from "../../ir/core/module.ts";
import { OPS } from "../../ir/core/ops.ts";
import { applyForwarding } from "../../ir/core/rewrite.ts";
import { isSafeToLoad } from "../memory/speculation.ts";

/** The most instructions to speculate: about the cost of a mispredicted branch. */
const MAX_COST = 12;
const SLOW_COST = 8;

export function convertIfs(fn: Func): boolean {
  removeUnreachable(fn);
  const converter = new Converter(fn);
  let changed = false;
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

class Converter {
  private readonly fn: Func;
  private readonly edgeCounts = new Map<Block, number>();

  constructor(fn: Func) {
    this.fn = fn;
    for (const block of fn.blocks) for (const { to } of block.terminator.edges) this.count(to, 1);
  }

  /** Converts a branch whose edges reach the same block, each directly or through one block that can be speculated. */
  convertDiamond(block: Block): boolean {
    const { args, edges } = block.terminator;
    if (args[0].op === "unlikely") return false;
    const sides = edges.map(({ to }) => (to.terminator.kind === "jump" && this.hasOnePredecessor(to) ? to : undefined));
    const [ifTrue, ifFalse] = edges.map((edge, index) => sides[index]?.terminator.edges[0] ?? edge);
    if (ifTrue.to !== ifFalse.to) return false;
    const speculated = sides.filter((side) => side !== undefined);
    if (!isCheap(speculated, ifTrue, ifFalse)) return false;

    const build = this.speculate(block, speculated);
    build.jump(ifTrue.to, selectArguments(build, args[0], ifTrue, ifFalse));
    this.count(ifTrue.to, -1);
    this.mergeSuccessor(block);
    return true;
  }

  /** Folds a branch into the branch of its successor, if the two have a target in common. */
  foldBranches(block: Block): boolean {
    const { args, edges } = block.terminator;
    for (const [side, { to: second }] of edges.entries()) {
      if (second.terminator.kind !== "branch" || !this.hasOnePredecessor(second)) continue;
      const directEdge = edges[1 - side];
      const shared = second.terminator.edges.findIndex(({ to }) => to === directEdge.to);
      if (shared < 0) continue;
      const indirectEdge = second.terminator.edges[shared];
      if (!isCheap([second], indirectEdge, directEdge)) continue;

      const build = this.speculate(block, [second]);
      const reachesSecond = side === 0 ? args[0] : build.not(args[0]);
      const [test] = second.terminator.args;
      const avoidsShared = build.op("and", reachesSecond, shared === 1 ? test : build.not(test));
      const joined = { to: directEdge.to, args: selectArguments(build, reachesSecond, indirectEdge, directEdge) };
      build.branch(avoidsShared, second.terminator.edges[1 - shared], joined);
      this.count(directEdge.to, -1);
      return true;
    }
    return false;
  }

  private hasOnePredecessor(block: Block): boolean {
    return this.edgeCounts.get(block) === 1 && block.params.length === 0;
  }

  private count(block: Block, change: number): void {
    this.edgeCounts.set(block, (this.edgeCounts.get(block) ?? 0) + change);
  }

  private speculate(block: Block, speculated: readonly Block[]): Builder {
    for (const { insts } of speculated) block.insts.push(...insts);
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
    if (this.edgeCounts.get(next) !== 1 || next.insts.length > MAX_COST) return;
    for (const [index, param] of next.params.entries()) param.forward = args[index];
    block.insts.push(...next.insts);
    block.terminator = next.terminator;
  }
}

function isCheap(speculated: readonly Block[], first: Edge, second: Edge): boolean {
  if (speculated.some(({ insts }) => insts.length > 2 * MAX_COST)) return false;
  const selects = first.args.filter((arg, index) => !sameValue(arg, second.args[index])).length;
  return (
    speculated.flatMap(({ insts }) => insts).reduce((total, inst) => total + costOf(inst), selects / 2) <= MAX_COST
  );
}

function costOf(inst: Value): number {
  switch (inst.op) {
    case "load":
      return isSafeToLoad(inst) && inst.attr.space !== "local" ? 1 : Infinity;
    case "sdiv":
    case "udiv":
    case "srem":
    case "urem":
      return inst.args[1].op === "const" ? SLOW_COST / 2 : Infinity;
    case "fdiv":
    case "sqrt":
      return SLOW_COST;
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
