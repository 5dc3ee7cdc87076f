// The clean-up between other passes: global value numbering with folding, dead code elimination and
// CFG simplification, repeated until the control flow stops changing.
// Needs: SSA form.
// Gives: constants folded, equal values merged, no dead code, no needless block or parameter, and
// blocks in reverse postorder.
// Keeps: reducibility, machine form, and every floating-point result. It duplicates nothing.

import type { Func } from "../../ir/core/module.ts";
import { removeDeadCode } from "./remove-dead-code.ts";
import { mergeBlocks } from "./simplify/merge-blocks.ts";
import { numberValues } from "./simplify/number-values.ts";
import { removeRedundantParams } from "./simplify/remove-redundant-params.ts";
import { threadJumps } from "./simplify/thread-jumps.ts";

/** Nearly every function converges in two rounds. The limit keeps the time linear for the rest. */
const MAX_ROUNDS = 6;

export function simplify(fn: Func): void {
  for (let round = 0; round < MAX_ROUNDS; round++) {
    removeRedundantParams(fn);
    const { foldedBranch } = numberValues(fn);
    const foldedParam = removeRedundantParams(fn);
    removeDeadCode(fn);
    if (fn.blocks.length === 1) return;
    const threaded = threadJumps(fn);
    mergeBlocks(fn);
    if (!foldedBranch && !foldedParam && !threaded) return;
  }
}
