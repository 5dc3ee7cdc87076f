// Marks the global loads that alias no store or atomic in the kernel. Later passes can merge and move
// such loads like pure operations, even across barriers, and a GPU can use its read-only cache for
// them.
// Needs: a kernel, with blocks in reverse postorder.
// Gives: `invariant` on each such load.
// Keeps: everything else.

import type { Func } from "../../ir/core/module.ts";
import { summarise } from "../scalar/call-graph.ts";
import { Aliases, type AliasFacts, type Footprint } from "./aliases.ts";

export function markInvariantLoads(kernel: Func, facts: AliasFacts): void {
  const aliases = new Aliases(kernel, facts);
  const insts = kernel.blocks.flatMap((block) => block.insts);
  const written = new Map<object | string, Footprint>();
  for (const inst of insts) {
    if (inst.op === "call" && summarise(inst.attr).touchesSharedMemory) return;
    if (inst.op !== "store" && inst.op !== "atomic") continue;
    const footprint = aliases.footprint(inst);
    if (footprint.space === "private" || footprint.space === "local") continue;
    written.set(footprint.object ?? footprint.space, footprint);
  }

  const writes = [...written.values()];
  for (const inst of insts) {
    if (inst.op !== "load" || inst.attr.volatile || inst.attr.invariant) continue;
    const footprint = aliases.footprint(inst);
    if (footprint.space !== "global" || writes.some((write) => aliases.mayShareObject(write, footprint))) continue;
    inst.attr = { ...inst.attr, invariant: true };
  }
}
