// Decides how many vectors make a gang.
//
// More vectors hide the latency of a chain of dependent instructions, and share the scalar work.
// They cost registers and code, and waste lanes when a group is small or its lanes diverge.

import { countInsts, someInst } from "../../ir/analysis/cfg.ts";
import type { Func, Value } from "../../ir/core/module.ts";
import type { Op } from "../../ir/core/ops.ts";
import { sizeBytes } from "../../ir/core/types.ts";
import type { CpuTarget } from "../../target/cpu.ts";
import { TUNING } from "../../target/tuning.ts";
import { gangCount, gangTiling, type Tiling, type TilingNeeds } from "../workgroup/tiling.ts";
import type { Divergence } from "./analysis/divergence.ts";
import { findRowAccesses } from "./analysis/row-accesses.ts";

const WITHOUT_WIDE_VECTORS: ReadonlySet<Op> = new Set([
  "smulhi",
  "umulhi",
  "sdiv",
  "udiv",
  "srem",
  "urem",
  "clz",
  "ctz",
  "popcount",
]);

export function chooseGang(fn: Func, needs: TilingNeeds, target: CpuTarget): Tiling {
  const narrow = bestGang(fn, needs, target.minLanes, target);
  // A ballot or shuffle is cheapest when a vector holds no more than one sub-group.
  if (target.lanes === target.minLanes || needs.subGroupSize) return narrow;
  const wide = bestGang(fn, needs, target.lanes, target);
  const spansRows = wide.kind === "box" && wide.tile[0] < wide.lanes;
  return spansRows || wastesFewerLanes(narrow, wide) ? narrow : wide;
}

function bestGang(fn: Func, needs: TilingNeeds, lanes: number, target: CpuTarget): Tiling {
  const insts = countInsts(fn);
  const wanted = lanes * (insts <= TUNING.fourVectorInsts ? 4 : insts <= TUNING.twoVectorInsts ? 2 : 1);
  const fewestItems = Math.max(lanes, needs.subGroupSize ?? 1);
  const { ways } = target.cache;
  const maxWidth = wanted > ways && shouldBeNarrow(fn, needs, wanted, target) ? ways : Number.POSITIVE_INFINITY;
  let best = gangTiling(needs, Math.max(fewestItems, wanted), lanes, maxWidth);
  for (let items = best.items / 2; items >= fewestItems; items /= 2) {
    const smaller = gangTiling(needs, items, lanes, maxWidth);
    if (wastesFewerLanes(smaller, best)) best = smaller;
  }
  return best;
}

/**
 * When each work-item along x walks a row of its own, a gang that is tall instead of wide shares what it gathers.
 * Even one that cannot be tall is better narrow if all its rows fall in the same few sets of the cache.
 */
function shouldBeNarrow(fn: Func, { localSize }: TilingNeeds, items: number, { cache }: CpuTarget): boolean {
  const mayBeTall = localSize !== undefined && localSize[1] % (items / cache.ways) === 0;
  const conflictingBytes = (cache.sizeBytes / cache.ways) * TUNING.conflictingWayShare;
  return findRowAccesses(fn).some(
    ({ pitchBytes }) => pitchBytes % conflictingBytes === 0 || (mayBeTall && pitchBytes >= cache.lineBytes),
  );
}

function wastesFewerLanes(smaller: Tiling, larger: Tiling): boolean {
  const lanesRun = (tiling: Tiling): number => (gangCount(tiling) ?? 0) * tiling.items;
  return lanesRun(smaller) < TUNING.smallerGangLaneShare * lanesRun(larger);
}

/**
 * Whether a kernel only sweeps along rows. It then runs fastest on long ones, which the prefetcher
 * can follow. One that loops or jumps about gains more from the locality of a group.
 */
export function isStreaming(fn: Func, divergence: Divergence, { cache }: CpuTarget): boolean {
  const jumps = ({ op, args }: Value): boolean =>
    (op === "load" || op === "store") && !(Math.abs(divergence.likelyStride(args[0]) ?? Number.NaN) <= cache.lineBytes);
  return divergence.nesting.loops.loops.length === 0 && !someInst(fn, jumps);
}

/** Whether much of the work is done lane by lane even in vector code. Each loop counts as several trips. */
export function mayLoseToScalar(fn: Func, divergence: Divergence): boolean {
  const isByLane = (inst: Value, diverges: boolean): boolean => {
    if (inst.op === "atomic" || inst.op === "call") return true;
    if (inst.op !== "load" && inst.op !== "store") return inst.type.bits === 64 && WITHOUT_WIDE_VECTORS.has(inst.op);
    const size = sizeBytes((inst.args[1] ?? inst).type);
    const [address] = inst.args;
    const stride = diverges ? divergence.shapes.stride(divergence.shapeOf(address)) : divergence.likelyStride(address);
    // Small neighbours are moved together.
    return stride === undefined || (stride !== 0 && stride !== size && (size > 4 || Math.abs(stride) > 16));
  };
  let [byLane, all] = [0, 0];
  for (const block of fn.blocks) {
    const loop = divergence.nesting.loops.loopOf(block);
    const trips = TUNING.assumedTripCount ** Math.min(4, loop?.depth ?? 0);
    const diverges = loop !== undefined && divergence.exitsWithParkedLanes(loop).length > 0;
    for (const inst of block.insts) {
      if (inst.op === "store" || inst.op === "atomic" || divergence.shapeOf(inst).kind === "varying") {
        all += trips;
        if (isByLane(inst, diverges)) byLane += trips;
      }
    }
  }
  return byLane * TUNING.maxWorkPerScalarisedInst > all;
}
