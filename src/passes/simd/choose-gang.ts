// The vectoriser's cost model: chooses the vector width and the number of vectors in a gang (LLVM's vectorisation factor
// and interleave count), and predicts which kernels stream through memory or may run faster as scalar code.
//
// More vectors hide the latency of dependent instructions, and share the scalar work. They cost registers and code
// size, and leave lanes idle when a group is small or its lanes diverge.

import { countInsts, someInst } from "../../ir/analysis/cfg.ts";
import type { Func, Value } from "../../ir/core/module.ts";
import type { Op } from "../../ir/core/ops.ts";
import { sizeBytes } from "../../ir/core/types.ts";
import { gangCount, type Tiling } from "../../ir/workgroup/tiling.ts";
import type { CpuTarget } from "../../target/cpu.ts";
import { TUNING } from "../../target/tuning.ts";
import { gangTiling, type TilingNeeds } from "../workgroup/choose-tiling.ts";
import type { Divergence } from "./analysis/divergence.ts";
import { findRowAccesses } from "./analysis/row-accesses.ts";

/** The operations that are scalarised on 64-bit lanes. */
const SCALARISED_ON_I64: ReadonlySet<Op> = new Set([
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
  if (target.lanes === target.minLanes || (needs.subGroupSize ?? target.lanes) < target.lanes) return narrow;
  const wide = bestGang(fn, needs, target.lanes, target);
  const spansRows = wide.kind === "box" && wide.tile[0] < wide.lanes;
  return spansRows || wastesFewerLanes(narrow, wide) ? narrow : wide;
}

function bestGang(fn: Func, needs: TilingNeeds, lanes: number, target: CpuTarget): Tiling {
  const insts = countInsts(fn);
  const twoVectorInsts = someInst(fn, ({ type }) => type.isFloat)
    ? TUNING.twoVectorInsts
    : TUNING.twoVectorIntegerInsts;
  const vectors = insts <= TUNING.fourVectorInsts ? 4 : insts <= twoVectorInsts ? 2 : 1;
  const wanted =
    lanes * (someInst(fn, ({ op }) => op === "atomic") ? Math.min(vectors, TUNING.maxVectorsWithAtomics) : vectors);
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
 * When each work-item along x reads its own row of a matrix, the work-items along y read the same rows. A tall, narrow
 * tile then gathers less. A narrow tile is also better if the rows all map to the same few sets of the cache.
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
 * Whether a kernel has no loop, and only accesses with small strides. It then runs fastest along whole rows of the
 * launch, which the hardware prefetcher can follow. Other kernels gain more from the locality of one group at a time.
 */
export function isStreaming(fn: Func, divergence: Divergence, { cache }: CpuTarget): boolean {
  const hasLongStride = ({ op, args }: Value): boolean =>
    (op === "load" || op === "store") &&
    !(divergence.likelyPattern(args[0]).spread < cache.lineBytes * divergence.shapes.gang.lanes);
  return divergence.nesting.loops.loops.length === 0 && !someInst(fn, hasLongStride);
}

/** Whether vector code would scalarise much of the work. Instructions are weighted by their loop depth. */
export function mayLoseToScalar(fn: Func, divergence: Divergence): boolean {
  const isScalarised = (inst: Value, diverges: boolean): boolean => {
    if (inst.op === "atomic" || inst.op === "call") return true;
    if (inst.op !== "load" && inst.op !== "store") return inst.type.bits === 64 && SCALARISED_ON_I64.has(inst.op);
    const size = sizeBytes((inst.args[1] ?? inst).type);
    const [address] = inst.args;
    const stride = diverges ? divergence.shapes.stride(divergence.shapeOf(address)) : divergence.likelyStride(address);
    // Small elements that lie close together are moved by wide accesses and shuffles.
    return stride === undefined || (stride !== 0 && stride !== size && (size > 4 || Math.abs(stride) > 16));
  };
  let [scalarised, all] = [0, 0];
  for (const block of fn.blocks) {
    const loop = divergence.nesting.loops.loopOf(block);
    const trips = TUNING.assumedTripCount ** Math.min(4, loop?.depth ?? 0);
    const diverges = loop !== undefined && divergence.divergentExits(loop).length > 0;
    for (const inst of block.insts) {
      if (inst.op === "store" || inst.op === "atomic" || divergence.shapeOf(inst).kind === "varying") {
        all += trips;
        if (isScalarised(inst, diverges)) scalarised += trips;
      }
    }
  }
  return scalarised * TUNING.maxWorkPerScalarisedInst > all;
}
