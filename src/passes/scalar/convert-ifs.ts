// Removes branches around a little arithmetic, by doing it either way and selecting the result.
// The same joins the two branches of `a && b` or `a || b` into one.
// Needs: simplified code.
// Gives: fewer blocks. It tells whether it changed anything.
// Keeps: reducibility.

import { removeUnreachable } from "../../ir/analysis/cfg.ts";
import { Builder } from "../../ir/core/builder.ts";
import type { Block, Edge, Func, Value } from "../../ir/core/module.ts";
import { sameValue } from "../../ir/core/module.ts";
import { OPS } from "../../ir/core/ops.ts";
import { applyForwarding } from "../../ir/core/rewrite.ts";
import { isSafeToLoad } from "../memory/speculation.ts";

/** About the instructions that a mispredicted branch is worth. */
const MAX_COST = 12;
const SLOW_COST = 8;

export function convertIfs(fn: Func): boolean {
  removeUnreachable(fn);
  const converter = new Converter(fn);
  let changed = false;
  // Going backwards meets the inner branches first.
  for (const block of fn.blocks.toReversed()) {
    while (block.terminator.kind === "branch" && (converter.convertDiamond(block) || converter.joinBranches(block))) {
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

  /** Both ways come to the same block, directly or through one that may run early. */
  convertDiamond(block: Block): boolean {
    const { args, edges } = block.terminator;
    if (args[0].op === "unlikely") return false;
    const sides = edges.map(({ to }) => (to.terminator.kind === "jump" && this.isOnlyEntered(to) ? to : undefined));
    const [ifTrue, ifFalse] = edges.map((edge, index) => sides[index]?.terminator.edges[0] ?? edge);
    if (ifTrue.to !== ifFalse.to) return false;
    const early = sides.filter((side) => side !== undefined);
    if (!isCheap(early, ifTrue, ifFalse)) return false;

    const build = this.speculate(block, early);
    build.jump(ifTrue.to, selectArguments(build, args[0], ifTrue, ifFalse));
    this.count(ifTrue.to, -1);
    this.absorbSuccessor(block);
    return true;
  }

  /** One way leads to a second branch, and the other to one of that branch's own targets. */
  joinBranches(block: Block): boolean {
    const { args, edges } = block.terminator;
    for (const [side, { to: second }] of edges.entries()) {
      if (second.terminator.kind !== "branch" || !this.isOnlyEntered(second)) continue;
      const shortCut = edges[1 - side];
      const shared = second.terminator.edges.findIndex(({ to }) => to === shortCut.to);
      if (shared < 0) continue;
      const longWay = second.terminator.edges[shared];
      if (!isCheap([second], longWay, shortCut)) continue;

      const build = this.speculate(block, [second]);
      const reachesSecond = side === 0 ? args[0] : build.not(args[0]);
      const [test] = second.terminator.args;
      const goesOn = build.op("and", reachesSecond, shared === 1 ? test : build.not(test));
      const joined = { to: shortCut.to, args: selectArguments(build, reachesSecond, longWay, shortCut) };
      build.branch(goesOn, second.terminator.edges[1 - shared], joined);
      this.count(shortCut.to, -1);
      return true;
    }
    return false;
  }

  private isOnlyEntered(block: Block): boolean {
    return this.edgeCounts.get(block) === 1 && block.params.length === 0;
  }

  private count(block: Block, change: number): void {
    this.edgeCounts.set(block, (this.edgeCounts.get(block) ?? 0) + change);
  }

  private speculate(block: Block, early: readonly Block[]): Builder {
    for (const { insts } of early) block.insts.push(...insts);
    const build = new Builder(this.fn, block);
    build.location = block.terminator.location;
    return build;
  }

  /** Lets an enclosing diamond see one block. A long successor is left, as copying it again and again would be quadratic. */
  private absorbSuccessor(block: Block): void {
    const [{ to: next, args }] = block.terminator.edges;
    if (this.edgeCounts.get(next) !== 1 || next.insts.length > MAX_COST) return;
    for (const [index, param] of next.params.entries()) param.forward = args[index];
    block.insts.push(...next.insts);
    block.terminator = next.terminator;
  }
}

function isCheap(early: readonly Block[], first: Edge, second: Edge): boolean {
  if (early.some(({ insts }) => insts.length > 2 * MAX_COST)) return false;
  const selects = first.args.filter((arg, index) => !sameValue(arg, second.args[index])).length;
  return early.flatMap(({ insts }) => insts).reduce((total, inst) => total + costOf(inst), selects / 2) <= MAX_COST;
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
