// Removes what only the optimiser and the tools read.
// Needs: SSA form.
// Gives: no `declare` or `unlikely`.
// Keeps: everything else.

import { someInst } from "../../ir/analysis/cfg.ts";
import type { Func } from "../../ir/core/module.ts";
import { rewriteInsts } from "../../ir/core/rewrite.ts";

export function dropHints(fn: Func): void {
  if (!someInst(fn, ({ op }) => op === "declare" || op === "unlikely")) return;
  rewriteInsts(fn, (inst) => {
    if (inst.op === "declare") return undefined;
    return inst.op === "unlikely" ? inst.args[0] : inst;
  });
}
