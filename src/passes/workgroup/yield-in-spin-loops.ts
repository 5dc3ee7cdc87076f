// Makes a work-item that has spun for a while yield to the rest of its group, which runs on the same thread and may
// be what it is waiting for.
// Needs: scalar code, and the headers of its spin loops.
// Gives: a `yield` at every SPINS_PER_YIELD-th iteration of each.
// Keeps: reducibility.

import { canonicaliseLoops } from "../../ir/analysis/loops.ts";
import { Builder } from "../../ir/core/builder.ts";
import { addParam, type Block, constant, type Func } from "../../ir/core/module.ts";
import { I32, VOID } from "../../ir/core/types.ts";

/** A power of two. A loop that only looks like a spin loop, such as a probe of a hash table, ends sooner. */
const SPINS_PER_YIELD = 64;

export function yieldInSpinLoops(fn: Func, headers: readonly Block[]): void {
  for (const { header, entries, backEdges } of canonicaliseLoops(fn).loops) {
    if (!headers.includes(header)) continue;
    const [{ from: latch, edge }] = backEdges;
    const build = new Builder(fn, latch);
    const { terminator } = latch;
    const spins = build.op("and", build.op("add", addParam(header, I32), 1), SPINS_PER_YIELD - 1);
    build.when(build.op("eq", spins, 0), () => build.emit("yield", VOID, [], undefined));
    build.block.terminator = terminator;
    entries[0].edge.args.push(constant(I32, 0));
    edge.args.push(spins);
  }
}
