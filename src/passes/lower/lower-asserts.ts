// Turns each `assert` into a branch to a trap. It comes last, so that other passes see straight code.
// Needs: SSA form.
// Gives: no `assert`.
// Keeps: machine form, and reducibility.

import { someInst } from "../../ir/analysis/cfg.ts";
import type { Func } from "../../ir/core/module.ts";
import { rewriteInsts } from "../../ir/core/rewrite.ts";
import { negatedOperand } from "../scalar/fold/patterns.ts";

export function lowerAsserts(fn: Func): void {
  if (!someInst(fn, ({ op }) => op === "assert")) return;
  rewriteInsts(fn, (inst, build) => {
    if (inst.op !== "assert") return inst;
    const [next, trap] = [build.newBlock(), build.newBlock()];
    const fails = negatedOperand(inst.args[0]);
    if (fails) build.branch(fails, trap, next);
    else build.branch(inst.args[0], next, trap);
    build.block = next;
    return undefined;
  });
}
