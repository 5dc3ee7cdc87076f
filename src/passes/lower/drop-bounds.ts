// Replaces each `bounded` by its operand, once no later pass needs the range that it asserts.
// Needs: SSA form.
// Gives: no `bounded`.
// Keeps: everything else.

import type { Func } from "../../ir/core/module.ts";
import { rewriteInsts } from "../../ir/core/rewrite.ts";

export function dropBounds(fn: Func): void {
  rewriteInsts(fn, (inst) => (inst.op === "bounded" ? inst.args[0] : inst));
}
