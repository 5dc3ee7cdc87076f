// Marks the work-group barriers that the threads of a warp reach without having diverged. Those can use
// PTX's aligned barrier, which is faster than the one that lets threads arrive one by one.
// Needs: a kernel, and its uniformity analysis.
// Gives: `aligned` on each such barrier.
// Keeps: everything else.

import type { Func } from "../../ir/core/module.ts";
import type { Divergence } from "../simd/analysis/divergence.ts";

export function markAlignedBarriers(fn: Func, divergence: Divergence): void {
  for (const block of fn.blocks) {
    if (divergence.mayBeMasked(block)) continue;
    for (const inst of block.insts) if (inst.op === "barrier") inst.attr = "aligned";
  }
}
