// Loop-invariant code motion. Each invariant instruction moves to the preheader of the outermost loop
// in which it is invariant. Pure operations never trap, so they are hoisted speculatively. A load of
// read-only memory is hoisted only if it is in the loop's header, and so always runs, or if it is
// known to be in bounds. `promoteMemoryInLoops` handles other loads.
// Needs: SSA form.
// Gives: canonical loops with no invariant arithmetic. Returns whether the function has any loops.
// Keeps: machine form, and reducibility.

import { canonicaliseLoops, type Loop, type LoopForest } from "../../ir/analysis/loops.ts";
import type { MarkMap } from "../../ir/core/mark-map.ts";
import { type Block, countAddressOperands, type Func, type Value } from "../../ir/core/module.ts";
import { OPS } from "../../ir/core/ops.ts";
import { isSafeToLoad } from "../memory/speculation.ts";
import { dependsOnlyOnOperands } from "../scalar/simplify/value-table.ts";

export function hoistInvariants(fn: Func): boolean {
  const forest = canonicaliseLoops(fn);
  if (forest.loops.length === 0) return false;
  const definedIn = forest.definitions();
  const displacements = findDisplacements(fn, forest);
  for (const block of fn.blocks) {
    if (!forest.loopOf(block)) continue;
    block.insts = block.insts.filter((inst) => {
      const loop = outermostInvariantLoop(inst, block, definedIn, forest);
      if (!loop || displacements.has(inst)) return true;
      const preheader = loop.entries[0].from;
      preheader.insts.push(inst);
      definedIn.set(inst, preheader);
      return false;
    });
  }
  return true;
}

/**
 * Finds additions of a constant that are used only as addresses or call arguments. Hoisting one would occupy
 * a register for no gain, since the back end folds it into an addressing mode or an argument's move.
 */
function findDisplacements(fn: Func, forest: LoopForest): Set<Value> {
  const displacements = new Set<Value>();
  const otherwiseUsed: Value[] = [];
  for (const block of fn.blocks) {
    for (const inst of block.insts) {
      for (let index = 0; index < inst.args.length; index++) {
        const arg = inst.args[index];
        if (arg.op !== "add" || arg.args[1].op !== "const") continue;
        const staysInLoop = !(dependsOnlyOnOperands(inst) && forest.loopHeadedBy(block));
        if (inst.op === "call" || (index < countAddressOperands(inst) && staysInLoop)) displacements.add(arg);
        else otherwiseUsed.push(arg);
      }
    }
  }
  for (const value of otherwiseUsed) displacements.delete(value);
  return displacements;
}

function outermostInvariantLoop(
  inst: Value,
  block: Block,
  definedIn: MarkMap<Block>,
  forest: LoopForest,
): Loop | undefined {
  let outermost: Loop | undefined;
  for (let loop = forest.loopOf(block); loop; loop = loop.parent) {
    for (let i = 0; i < inst.args.length; i++) {
      const definition = definedIn.get(inst.args[i]);
      if (definition && forest.contains(loop, definition)) return outermost;
    }
    if (!dependsOnlyOnOperands(inst)) break;
    const canSpeculate = OPS[inst.op].effect === "pure" || isSafeToLoad(inst);
    if (!canSpeculate && loop.header !== (outermost?.entries[0].from ?? block)) break;
    outermost = loop;
  }
  return outermost;
}
