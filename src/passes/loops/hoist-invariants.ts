// Moves what every trip of a loop computes alike to before the outermost such loop. No pure
// operation can trap, so it need not have been certain to run. A load must have been, unless it
// reads within a variable; `promoteMemoryInLoops` moves the other loads.
// Needs: SSA form.
// Gives: canonical loops, with no invariant arithmetic in them. It tells whether there are any loops.
// Keeps: machine form, and reducibility.

import { definingBlocks } from "../../ir/analysis/cfg.ts";
import { canonicaliseLoops, type Loop, type LoopForest } from "../../ir/analysis/loops.ts";
import type { Block, Func, Value } from "../../ir/core/module.ts";
import { OPS } from "../../ir/core/ops.ts";
import { isSafeToLoad } from "../memory/speculation.ts";
import { isAccess } from "../scalar/fold/patterns.ts";
import { dependsOnlyOnOperands } from "../scalar/simplify/value-table.ts";

export function hoistInvariants(fn: Func): boolean {
  const forest = canonicaliseLoops(fn);
  if (forest.loops.length === 0) return false;
  const homes = definingBlocks(fn);
  const displacements = findDisplacements(fn, forest);
  for (const block of fn.blocks) {
    if (!forest.loopOf(block)) continue;
    block.insts = block.insts.filter((inst) => {
      const isMovable = dependsOnlyOnOperands(inst) && !displacements.has(inst);
      const loop = isMovable ? outermostLoopToLeave(inst, block, homes, forest) : undefined;
      if (!loop) return true;
      const preheader = loop.entries[0].from;
      preheader.insts.push(inst);
      homes.set(inst, preheader);
      return false;
    });
  }
  return true;
}

/** The additions of a constant that only accesses and calls use. There they are free, and need no register. */
function findDisplacements(fn: Func, forest: LoopForest): Set<Value> {
  const displacements = new Set<Value>();
  const otherwiseUsed: Value[] = [];
  for (const block of fn.blocks) {
    for (const inst of block.insts) {
      const staysPut = isAccess(inst) && !(dependsOnlyOnOperands(inst) && forest.loopHeadedBy(block));
      inst.args.forEach((arg, index) => {
        if (arg.op !== "add" || arg.args[1].op !== "const") return;
        if (inst.op === "call" || (index === 0 && staysPut)) displacements.add(arg);
        else otherwiseUsed.push(arg);
      });
    }
  }
  for (const value of otherwiseUsed) displacements.delete(value);
  return displacements;
}

function outermostLoopToLeave(
  inst: Value,
  block: Block,
  homes: ReadonlyMap<Value, Block>,
  forest: LoopForest,
): Loop | undefined {
  const isFree = OPS[inst.op].effect === "pure" || isSafeToLoad(inst);
  let outermost: Loop | undefined;
  for (let loop = forest.loopOf(block); loop; loop = loop.parent) {
    for (const arg of inst.args) {
      const home = homes.get(arg);
      if (home && forest.contains(loop, home)) return outermost;
    }
    if (!isFree && loop.header !== (outermost?.entries[0].from ?? block)) break;
    outermost = loop;
  }
  return outermost;
}
