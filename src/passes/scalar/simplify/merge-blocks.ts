// Merges a block into its only predecessor, if that ends in an unconditional jump.

import type { Block, Func } from "../../../ir/core/module.ts";
import { applyForwarding } from "../../../ir/core/rewrite.ts";

/** Needs blocks in reverse postorder, and keeps them so. */
export function mergeBlocks(fn: Func): void {
  const edgeCounts = new Map<Block, number>();
  for (const block of fn.blocks) {
    for (const { to } of block.terminator.edges) edgeCounts.set(to, (edgeCounts.get(to) ?? 0) + 1);
  }
  const merged = new Set<Block>();
  let forwarded = false;
  for (const block of fn.blocks) {
    if (merged.has(block)) continue;
    while (block.terminator.kind === "jump" && edgeCounts.get(block.terminator.edges[0].to) === 1) {
      const [{ to: next, args }] = block.terminator.edges;
      next.params.forEach((param, index) => {
        param.forward = args[index];
        forwarded = true;
      });
      for (const inst of next.insts) block.insts.push(inst);
      block.terminator = next.terminator;
      merged.add(next);
    }
  }
  if (merged.size > 0) fn.blocks = fn.blocks.filter((block) => !merged.has(block));
  if (forwarded) applyForwarding(fn);
}
