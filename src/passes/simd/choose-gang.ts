// Decides how many vectors make a gang, and how each input of the routine differs across one.
//
// More vectors hide the latency of a chain of dependent instructions, and share the scalar work.
// They cost registers and code, and waste lanes when a group is small or its lanes diverge.

import { countInsts, someInst } from "../../ir/analysis/cfg.ts";
import type { Func, Value } from "../../ir/core/module.ts";
import type { Op } from "../../ir/core/ops.ts";
import { sizeBytes } from "../../ir/core/types.ts";
import type { Input } from "../workgroup/kernel-body.ts";
import { gangCount, gangTiling, laneOffsets, runExtent, type Tiling, type TilingNeeds } from "../workgroup/tiling.ts";
import type { Divergence } from "./analysis/divergence.ts";
import { findRowAccesses } from "./analysis/row-accesses.ts";
import { trailingZeros } from "./analysis/shape.ts";
import type { ParamShape } from "./vectorise.ts";
import { SUB_GROUP_LANES } from "./widen/widen-inst.ts";

/** Scalar instructions up to which a kernel gets four vectors, and two. */
const SMALL_KERNEL_INSTS = 150;
const MEDIUM_KERNEL_INSTS = 1500;
const CACHE_LINE_BYTES = 64;
const CACHE_WAYS = 8;
/** Half of what one way of a first-level cache usually holds. */
const CONFLICTING_BYTES = 2048;
const TRIPS_GUESS = 8;
/** With more vector instructions than this for each one that runs by lane, vector code wins. */
const MAX_WORK_IN_DOUBT = 12;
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

export function chooseGang(fn: Func, needs: TilingNeeds, lanes: number): Tiling {
  const insts = countInsts(fn);
  const vectors = insts <= SMALL_KERNEL_INSTS ? 4 : insts <= MEDIUM_KERNEL_INSTS ? 2 : 1;
  const fewestItems = Math.max(lanes, needs.usesSubGroups ? SUB_GROUP_LANES : 1);
  const maxWidth = vectors * lanes > CACHE_WAYS && shouldBeNarrow(fn, needs, vectors * lanes) ? CACHE_WAYS : Infinity;
  let best = gangTiling(needs, Math.max(fewestItems, vectors * lanes), lanes, maxWidth);
  for (let items = best.items / 2; items >= fewestItems; items /= 2) {
    const smaller = gangTiling(needs, items, lanes, maxWidth);
    if (lanesRun(smaller) < 0.8 * lanesRun(best)) best = smaller;
  }
  return best;
}

/**
 * When each work-item along x walks a row of its own, a gang that is tall instead of wide shares what it gathers.
 * Even one that cannot be tall is better narrow if all its rows fall in the same few sets of the cache.
 */
function shouldBeNarrow(fn: Func, { localSize }: TilingNeeds, items: number): boolean {
  const mayBeTall = localSize !== undefined && localSize[1] % (items / CACHE_WAYS) === 0;
  return findRowAccesses(fn).some(
    ({ pitchBytes: pitch }) => pitch % CONFLICTING_BYTES === 0 || (mayBeTall && pitch >= CACHE_LINE_BYTES),
  );
}

function lanesRun(tiling: Tiling): number {
  return (gangCount(tiling) ?? 0) * tiling.items;
}

/**
 * Whether a kernel only sweeps along rows. It then runs fastest on long ones, which the prefetcher
 * can follow. One that loops or jumps about gains more from the locality of a group.
 */
export function isStreaming(fn: Func, divergence: Divergence): boolean {
  const jumps = ({ op, args }: Value): boolean =>
    (op === "load" || op === "store") &&
    !(Math.abs(divergence.likelyStride(args[0]) ?? Number.NaN) <= CACHE_LINE_BYTES);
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
    const trips = TRIPS_GUESS ** Math.min(4, loop?.depth ?? 0);
    const diverges = loop !== undefined && divergence.exitsWithParkedLanes(loop).length > 0;
    for (const inst of block.insts) {
      if (inst.op === "store" || inst.op === "atomic" || divergence.shapeOf(inst).kind === "varying") {
        all += trips;
        if (isByLane(inst, diverges)) byLane += trips;
      }
    }
  }
  return byLane * MAX_WORK_IN_DOUBT > all;
}

export function inputShape(input: Input, tiling: Tiling): ParamShape {
  const everyLane = laneOffsets([tiling.items, 1, 1], 0);
  if (input.kind === "lane") return { offsets: everyLane, zeroBits: 32 };
  if (input.kind === "groupId") return { zeroBits: input.dimension === 0 ? trailingZeros(tiling.groupRun) : 0 };
  if (input.kind !== "position") return { zeroBits: 0 };
  if (tiling.kind === "linear") return { offsets: everyLane, zeroBits: trailingZeros(tiling.items) };
  const step = tiling.tile[input.dimension];
  const isWhole = tiling.localSize && runExtent(tiling.localSize, tiling.groupRun)[input.dimension] <= step;
  return { offsets: laneOffsets(tiling.tile, input.dimension), zeroBits: isWhole ? 32 : trailingZeros(step) };
}
