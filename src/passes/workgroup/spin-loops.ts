// Finds spin loops: those that may wait for another work-item, because whether they end depends on memory that they
// poll. In lockstep, a lane that leaves such a loop stays inactive until all have left, so the lanes that wait for
// it to release a lock would wait for ever.
//
// It is a taint analysis, from atomic and volatile reads to the loop's exits, through data and control dependences.
// A loop that may be a spin loop counts as one, which costs only speed. Three common kinds are known not to be:
// compare-and-swap retry loops, loops that take work from a counter, and loops with a barrier.

import { someInst } from "../../ir/analysis/cfg.ts";
import { type Loop, LoopForest } from "../../ir/analysis/loops.ts";
import { type Block, type Func, integerValue, sameValue, type Value } from "../../ir/core/module.ts";
import { OPS } from "../../ir/core/ops.ts";
import { isRetryLoop } from "./retry-loops.ts";

/** If taint is still spreading after this many passes over a loop, the loop counts as a spin loop. */
const MAX_ROUNDS = 8;

export class SpinLoops {
  /** The kernel and all that it calls, each with the optimised code to analyse for it. */
  private readonly bodies: Map<Func, Func>;
  /** The functions that poll memory, or call one that does. */
  private readonly pollers = new Set<Func>();

  constructor(kernel: Func, bodyOf: (callee: Func) => Func) {
    this.bodies = new Map([[kernel, kernel]]);
    const callers = new Map<Func, Set<Func>>();
    for (const [fn, body] of this.bodies) {
      if (someInst(body, (inst) => isPoll(inst) || inst.op === "fence")) this.pollers.add(fn);
      for (const { insts } of body.blocks) {
        for (const inst of insts) {
          if (inst.op !== "call") continue;
          callers.set(inst.attr, (callers.get(inst.attr) ?? new Set<Func>()).add(fn));
          if (!this.bodies.has(inst.attr)) this.bodies.set(inst.attr, bodyOf(inst.attr));
        }
      }
    }
    for (const fn of this.pollers) for (const caller of callers.get(fn) ?? []) this.pollers.add(caller);
  }

  /** The headers of the spin loops, by the function that has them. */
  find(): Map<Func, Block[]> {
    return this.findWith(false);
  }

  /**
   * Whether some loop is a lock or a plain wait for a flag, which could never end in lockstep. The other spin loops
   * are typical of warp-synchronous code, whose accesses are all volatile or fenced.
   */
  hasWaitLoop(): boolean {
    return this.findWith(true).size > 0;
  }

  private findWith(onlyWaits: boolean): Map<Func, Block[]> {
    const found = new Map<Func, Block[]>();
    for (const [fn, body] of this.bodies) {
      if (!this.pollers.has(fn)) continue;
      const forest = new LoopForest(body);
      const headers = forest.loops
        .filter((loop) => this.isSpinLoop(loop, forest, onlyWaits))
        .map(({ header }) => header);
      if (headers.length > 0) found.set(fn, headers);
    }
    return found;
  }

  private isSpinLoop(loop: Loop, forest: LoopForest, onlyWaits: boolean): boolean {
    const insts = loop.blocks.flatMap((block) => block.insts);
    if (insts.some(({ op }) => op === "barrier")) return false;
    // A fence makes even a plain load read memory again.
    const hasFence = insts.some(({ op }) => op === "fence");
    const isFlag = onlyWaits ? flagTest(loop, insts) : () => true;
    const isSource = (inst: Value): boolean => {
      if (inst.op === "load" && !isFlag(inst.args[0])) return false;
      if (inst.op === "call") return this.pollers.has(inst.attr);
      if (inst.op === "load" && hasFence) return isShared(inst.attr.space) && !inst.attr.invariant;
      return isPoll(inst) && !takesWork(inst, insts);
    };
    const tainted = new Set(insts.filter(isSource));
    if (tainted.size === 0 || isRetryLoop(loop, forest)) return false;
    // A flag that stays in private memory may hold anything that the loop has read.
    if (insts.some((inst) => inst.op === "call" || (inst.op === "store" && inst.attr.space !== "global"))) {
      for (const inst of insts) if (inst.op === "load" && inst.attr.space === "private") tainted.add(inst);
    }
    return exitDependsOn(tainted, loop, forest);
  }
}

/** An address may be a flag's if it is the same in every iteration, of a loop that stores to no shared memory. */
function flagTest(loop: Loop, insts: readonly Value[]): (address: Value) => boolean {
  if (insts.some((inst) => inst.op === "store" && isShared(inst.attr.space))) return () => false;
  const varying = new Set(loop.blocks.flatMap(({ params }) => params));
  for (const inst of insts) if (inst.op === "load" || inst.args.some((arg) => varying.has(arg))) varying.add(inst);
  return (address) => !varying.has(address);
}

function isShared(space: string): boolean {
  return space !== "private" && space !== "constant";
}

function isPoll(inst: Value): boolean {
  if (inst.op === "atomic") return inst.attr.operation !== "store";
  return inst.op === "load" && inst.attr.volatile === true && isShared(inst.attr.space);
}

/** Whether an atomic is the `next = atomic_inc(counter)` of a work queue: nothing undoes it, and it is not only tested. */
function takesWork(inst: Value, loopInsts: readonly Value[]): boolean {
  if (inst.op !== "atomic" || (inst.attr.operation !== "add" && inst.attr.operation !== "sub")) return false;
  if (integerValue(inst.args[1]) === 0n) return false;
  const mayUndo = (other: Value): boolean => other !== inst && other.op === "atomic" && other.args[0] === inst.args[0];
  const uses = (user: Value): boolean => OPS[user.op].form !== "compare" && user.args.includes(inst);
  return !loopInsts.some(mayUndo) && loopInsts.some(uses);
}

function exitDependsOn(tainted: Set<Value>, loop: Loop, forest: LoopForest): boolean {
  const { dominators } = forest;
  // After an inner loop that ends in one place, it no longer matters which way its branches went.
  const reconverging = new Set(
    loop.children
      .filter((inner) => new Set(forest.exits(inner).map(({ edge }) => edge.to)).size === 1)
      .flatMap((inner) => inner.blocks),
  );
  const isTaintedBranch = (block: Block): boolean => tainted.has(block.terminator.args[0]);

  for (let round = 0, size = 0; size < tainted.size; round++) {
    if (round === MAX_ROUNDS) return true;
    size = tainted.size;
    /** The blocks that may be reached by way of a tainted branch, within one iteration. */
    const afterBranch = new Set<Block>();
    const firstArgs = new Map<Value, Value>();
    for (const block of loop.blocks) {
      for (const inst of block.insts) if (inst.args.some((arg) => tainted.has(arg))) tainted.add(inst);
      const isControlled =
        afterBranch.has(block) && !loop.backEdges.every(({ from }) => dominators.dominates(block, from));
      const decides = isControlled || (isTaintedBranch(block) && !reconverging.has(block));
      for (const { to, args } of block.terminator.edges) {
        if (!forest.contains(loop, to)) {
          if (isControlled || isTaintedBranch(block)) return true;
          continue;
        }
        if (decides && to !== loop.header) afterBranch.add(to);
        for (const [index, param] of to.params.entries()) {
          const first = firstArgs.get(param) ?? args[index];
          firstArgs.set(param, first);
          const isChosen = (decides || afterBranch.has(to)) && !sameValue(first, args[index]);
          if (isChosen || tainted.has(args[index])) tainted.add(param);
        }
      }
    }
  }
  return false;
}
