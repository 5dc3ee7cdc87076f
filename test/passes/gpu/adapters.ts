// Lets the `.ir` files here name the GPU passes, which take more than a function.

import { I32 } from "../../../src/ir/core/types.ts";
import { addMemberMasks } from "../../../src/passes/gpu/add-member-masks.ts";
import { coarsenGroups } from "../../../src/passes/gpu/coarsen-groups.ts";
import { guardGridEdges } from "../../../src/passes/gpu/guard-grid-edges.ts";
import { intrinsic } from "../../../src/passes/gpu/intrinsics.ts";
import {
  lowerGpuPointers,
  placeGpuVariables,
  splitUnaligned,
  traceAddresses,
} from "../../../src/passes/gpu/lower-addresses.ts";
import { markAlignedBarriers } from "../../../src/passes/gpu/mark-aligned-barriers.ts";
import { mergeAccesses } from "../../../src/passes/gpu/merge-accesses.ts";
import { supplyInputs } from "../../../src/passes/gpu/supply-inputs.ts";
import { useHardwareMath } from "../../../src/passes/gpu/use-hardware-math.ts";
import { analyseWarp } from "../../../src/passes/gpu/warp-uniformity.ts";

const BLOCK_WIDTH = 64;

export const GPU_PASSES = {
  lowerGpuPointers,
  splitUnaligned,
  useHardwareMath: (fn) => useHardwareMath(fn, false),
  /** The first parameter is a small buffer. */
  traceAddresses: (fn) => traceAddresses(fn, new Set(fn.blocks[0].params.slice(0, 1))),
  placeGpuVariables: (fn) =>
    placeGpuVariables(fn, { privateBase: (build) => intrinsic(build, "privateBase", I32), addressOf: () => 4096n }),
  /** The first parameter is aligned for any access. */
  mergeAccesses: (fn) => mergeAccesses(fn, new Set(fn.blocks[0].params.slice(0, 1))),
  guardGridEdges: (fn) => guardGridEdges(fn, [BLOCK_WIDTH, 1, 1]),
  coarsenGroups: (fn) => coarsenGroups(fn, { dimension: 0, factor: 2, localStrideBytes: 128, isRagged: false }),
  supplyInputs,
  markAlignedBarriers: (fn) => markAlignedBarriers(fn, analyseWarp(fn, BLOCK_WIDTH)),
  addMemberMasks: (fn) => addMemberMasks(fn, analyseWarp(fn, BLOCK_WIDTH)),
};
