// Keeps every `i8` and `i16` within one block. Machine form has no block parameter of those types, so such a value
// must not be live across an edge, where a later pass may need one.
// Needs: machine form.
// Gives: every `i8` and `i16` used only in its own block; between blocks it is held in an `i32`.
// Keeps: the control-flow graph.

import type { Block, Func, Value } from "../../ir/core/module.ts";
import { rewriteInsts } from "../../ir/core/rewrite.ts";
import { I32, withLanes } from "../../ir/core/types.ts";

export function localiseSmallIntegers(fn: Func): void {
  const definedIn = new Map<Value, Block>();
  const liveOut = new Set<Value>();
  for (const block of fn.blocks) {
    for (const inst of block.insts) if (inst.type.bits === 8 || inst.type.bits === 16) definedIn.set(inst, block);
  }
  if (definedIn.size === 0) return;
  for (const block of fn.blocks) {
    for (const arg of block.insts.flatMap((inst) => inst.args)) {
      if ((definedIn.get(arg) ?? block) !== block) liveOut.add(arg);
    }
  }
  if (liveOut.size === 0) return;

  const widened = new Map<Value, Value>();
  rewriteInsts(fn, (inst, build) => {
    inst.args = inst.args.map((arg) => {
      const wide = widened.get(arg);
      return wide ? build.convert("trunc", wide, arg.type) : arg;
    });
    if (!liveOut.has(inst)) return inst;
    // Kept, but placed by hand so that its wide copy can follow it.
    build.block.insts.push(inst);
    widened.set(inst, build.convert("zext", inst, withLanes(I32, inst.type.lanes)));
    return undefined;
  });
}
