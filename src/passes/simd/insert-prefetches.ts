// Software prefetching for work-groups that are tiles with short rows, as in image filters written for GPUs. The next
// line of each row is first needed by a later group, after so many other rows that hardware prefetchers have lost it.
// Needs: a vectorised kernel body, with flat addresses.
// Gives: outside loops, a `prefetch` further along the row before the first contiguous access to each line.
// Keeps: the control-flow graph.

import { LoopForest } from "../../ir/analysis/loops.ts";
import { Builder } from "../../ir/core/builder.ts";
import type { Func, Value } from "../../ir/core/module.ts";
import { VOID } from "../../ir/core/types.ts";
import { kernelBodyOf } from "../../ir/workgroup/kernel-body.ts";
import { runExtent } from "../../ir/workgroup/tiling.ts";
import type { CpuTarget } from "../../target/cpu.ts";
import { TUNING } from "../../target/tuning.ts";
import { splitOffset } from "../scalar/fold/memory-rules.ts";

export function insertPrefetches(fn: Func, { cache }: CpuTarget): void {
  const { localSize, groupRun } = kernelBodyOf(fn).tiling;
  const [width, height, depth] = localSize ? runExtent(localSize, groupRun) : [1, 1, 1];
  if (height * depth === 1 || width > TUNING.maxPrefetchedTileWidth) return;
  const forest = new LoopForest(fn);
  for (const block of fn.blocks) {
    const { insts } = block;
    if (forest.loopOf(block)) continue;
    const build = new Builder(fn, block);
    const lines = new Set<string>();
    block.insts = [];
    for (const inst of insts) {
      if (isGlobalVectorAccess(inst) && lines.size < TUNING.maxPrefetchesInBlock) {
        const { base, offsetBytes } = splitOffset(inst.args[0]);
        const line = `${base.id} ${Math.floor(offsetBytes / cache.lineBytes)}`;
        build.location = inst.location;
        if (!lines.has(line)) {
          build.emit("prefetch", VOID, [build.op("add", inst.args[0], TUNING.prefetchedRowBytes)], undefined);
        }
        lines.add(line);
      }
      block.insts.push(inst);
    }
  }
}

function isGlobalVectorAccess(inst: Value): boolean {
  if (inst.op === "load" || inst.op === "maskedLoad") return inst.attr.space === "global" && inst.type.lanes > 1;
  if (inst.op !== "store" && inst.op !== "maskedStore") return false;
  return inst.attr.space === "global" && inst.args[1].type.lanes > 1;
}
