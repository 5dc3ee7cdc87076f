// Moves what every trip of a loop computes alike to before the outermost such loop. No pure
// operation can trap, so it need not have been certain to run. A load must have been, unless it
// reads within a variable; `cacheInLoops` moves the other loads.
// Needs: SSA form.
// Gives: canonical loops, with no invariant arithmetic in them.
// Keeps: machine form, and reducibility.

import { definingBlocks } from "../ir/cfg.ts";
import { canonicaliseLoops, type Loop, type LoopForest } from "../ir/loops.ts";
import type { Block, Func, Value } from "../ir/module.ts";
import { OPS } from "../ir/ops.ts";
import { dependsOnlyOnOperands } from "./simplify/value-table.ts";
import { isSafeToLoad } from "./speculation.ts";

export function hoistInvariants(fn: Func): void {
  const forest = canonicaliseLoops(fn);
  if (forest.loops.length === 0) return;
  const homes = definingBlocks(fn);
  for (const block of fn.blocks) {
    if (!forest.loopOf(block)) continue;
    block.insts = block.insts.filter((inst) => {
      const loop = dependsOnlyOnOperands(inst) ? outermostLoopToLeave(inst, block, homes, forest) : undefined;
      if (!loop) return true;
      const preheader = loop.entries[0].from;
      preheader.insts.push(inst);
      homes.set(inst, preheader);
      return false;
    });
  }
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
