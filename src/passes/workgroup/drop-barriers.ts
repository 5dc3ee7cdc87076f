// Removes work-group barriers, which have nothing to wait for when the group is a single gang.
// Needs: a kernel body whose gang covers its whole work-group.
// Gives: no `barrier`.

import type { Func } from "../../ir/core/module.ts";
import { rewriteInsts } from "../../ir/core/rewrite.ts";

export function dropBarriers(fn: Func): void {
  rewriteInsts(fn, (inst) => (inst.op === "barrier" ? undefined : inst));
}
