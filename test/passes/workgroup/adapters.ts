// Lets the `.ir` files name the vectoriser's and the work-group passes, some of which also take the target or the launch.

import { markInboundsIndices } from "../../../src/passes/lower/mark-inbounds-indices.ts";
import { separateOffsets } from "../../../src/passes/lower/separate-offsets.ts";
import { insertPrefetches } from "../../../src/passes/simd/insert-prefetches.ts";
import { scheduleForPressure } from "../../../src/passes/simd/schedule-for-pressure.ts";
import { unrollRowWalks } from "../../../src/passes/simd/unroll-row-walks.ts";
import { vectorise } from "../../../src/passes/simd/vectorise.ts";
import { bindLaunch, loadImageFields } from "../../../src/passes/workgroup/bind-launch.ts";
import { dropBarriers } from "../../../src/passes/workgroup/drop-barriers.ts";
import { interleavePrivateArrays } from "../../../src/passes/workgroup/interleave-private-arrays.ts";
import { lowerSubGroups } from "../../../src/passes/workgroup/lower-sub-groups.ts";
import { placeVariables } from "../../../src/passes/workgroup/place-variables.ts";
import { scheduleGangs } from "../../../src/passes/workgroup/schedule-gangs.ts";
import { SpinLoops } from "../../../src/passes/workgroup/spin-loops.ts";
import { suspendAtBarriers } from "../../../src/passes/workgroup/suspend-at-barriers.ts";
import { yieldInSpinLoops } from "../../../src/passes/workgroup/yield-in-spin-loops.ts";

const LAUNCH_FACTS = { uniformGroups: true, smallIds: true, noOffset: true };

export const CPU_PASSES = {
  dropBarriers,
  interleavePrivateArrays,
  loadImageFields,
  suspendAtBarriers,
  unrollRowWalks,
  /** Every parameter is a buffer. */
  bindLaunch(fn) {
    const signature = { params: fn.paramTypes.map(() => ({ kind: "buffer" })) };
    bindLaunch(fn, { signature, facts: LAUNCH_FACTS, addressType: fn.kernelBody.layout.addressType });
  },
  lowerSubGroups: (fn, { target }) => lowerSubGroups(fn, target.subGroupSize),
  markInboundsIndices: (fn, { smallBuffers }) => markInboundsIndices(fn, smallBuffers),
  /** Every program variable is at offset 64. */
  placeVariables: (fn) => placeVariables(fn, () => 64)(fn),
  insertPrefetches: (fn, { target }) => insertPrefetches(fn, target),
  scheduleForPressure: (fn, { target }) => scheduleForPressure(fn, target),
  scheduleGangs: (fn, { target }) => scheduleGangs(fn, { ...LAUNCH_FACTS, subGroupSize: target.subGroupSize }),
  separateOffsets: (fn, { smallBuffers }) => separateOffsets(fn, smallBuffers),
  vectorise: (fn, { target }) => vectorise(fn, { target, disabled: new Set() }),
  yieldInSpinLoops: (fn) => yieldInSpinLoops(fn, new SpinLoops(fn).find().get(fn) ?? []),
};
