// Machine form has no block parameter of type `i8` or `i16`, so such a value must not be live
// where a later pass may add one.
// Needs: machine form.
// Gives: every `i8` and `i16` used only in its own block; between blocks it travels as an `i32`.
// Keeps: the control-flow graph.

import type { Block, Func, Value } from "../../ir/core/module.ts";
import { rewriteInsts } from "../../ir/core/rewrite.ts";
import { I32, withLanes } from "../../ir/core/types.ts";

export function localiseSmallIntegers(fn: Func): void {
  const homes = new Map<Value, Block>();
  const travellers = new Set<Value>();
  for (const block of fn.blocks) {
    for (const inst of block.insts) if (inst.type.bits === 8 || inst.type.bits === 16) homes.set(inst, block);
  }
  if (homes.size === 0) return;
  for (const block of fn.blocks) {
    for (const arg of block.insts.flatMap((inst) => inst.args)) {
      if ((homes.get(arg) ?? block) !== block) travellers.add(arg);
    }
  }
  if (travellers.size === 0) return;

  const widened = new Map<Value, Value>();
  rewriteInsts(fn, (inst, build) => {
    inst.args = inst.args.map((arg) => {
      const wide = widened.get(arg);
      return wide ? build.convert("trunc", wide, arg.type) : arg;
    });
    if (!travellers.has(inst)) return inst;
    // Kept, but placed by hand so that its wide copy can follow it.
    build.block.insts.push(inst);
    widened.set(inst, build.convert("zext", inst, withLanes(I32, inst.type.lanes)));
    return undefined;
  });
}
