// Software prefetching for what later work-groups will access, where hardware prefetchers lose track of it:
// - A group is a tile with short rows, as in image filters written for GPUs. The next line of each row is first needed
//   by a later group, after many other rows.
// - A group loads a block, and then works on it between barriers, as in reductions. No loads are in flight meanwhile.
// Needs: a vectorised kernel body, with flat addresses.
// Gives: a `prefetch` further along before the first contiguous access to each line; for a tile, only outside loops.
// Keeps: the control-flow graph.

import { someInst } from "../../ir/analysis/cfg.ts";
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
  const isTile = height * depth > 1 && width <= TUNING.maxPrefetchedTileWidth;
  if (!isTile && !someInst(fn, ({ op }) => op === "barrier")) return;
  const aheadBytes = isTile ? TUNING.prefetchedRowBytes : TUNING.prefetchedBlockBytes;
  const forest = new LoopForest(fn);
  for (const block of fn.blocks) {
    const { insts } = block;
    if (isTile && forest.loopOf(block)) continue;
    const build = new Builder(fn, block);
    const lines = new Set<string>();
    block.insts = [];
    for (const inst of insts) {
      if (isGlobalVectorAccess(inst) && lines.size < TUNING.maxPrefetchesInBlock) {
        const { base, offsetBytes } = splitOffset(inst.args[0]);
        const line = `${base.id} ${Math.floor(offsetBytes / cache.lineBytes)}`;
        build.location = inst.location;
        if (!lines.has(line)) {
          build.emit("prefetch", VOID, [build.op("add", inst.args[0], aheadBytes)], undefined);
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
