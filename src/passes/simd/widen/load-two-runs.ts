// Loads lanes that are contiguous except at one break, as when a group fills a tile by dividing its linear ids by the
// tile's width. One masked load follows the first lane's address, and another leads up to the last lane's.

import type { Value } from "../../../ir/core/module.ts";
import type { Access } from "../../../ir/core/ops.ts";
import { I32, I64, scalarOf, sizeBytes, type Type } from "../../../ir/core/types.ts";
import type { GangValues, Mask, Parts } from "./gang-values.ts";
import type { IndexedAddress } from "./index-address.ts";

export interface TwoRunLoad {
  /** Of the vectors to load, whose elements are at most a word. */
  readonly type: Type;
  /** Its scale divides the size of an element. */
  readonly address: IndexedAddress;
  readonly mask: Mask;
  readonly access: Access;
}

/** Gives the run-time test of whether every active lane is in one of the runs, and what then loads them as words. */
export function planTwoRuns(
  { type, address: { bases, indices, scaleBytes }, mask, access }: TwoRunLoad,
  values: GangValues,
): { fits: Value; load(): Parts } {
  const { build, gang } = values;
  const step = sizeBytes(type) / gang.lanes / scaleBytes;
  const active = values.maskParts(mask);
  const vectors = values.vectors(indices).map((index, vector) => {
    const steps = Array.from({ length: gang.lanes }, (_, lane) => lane * step);
    // Each lane's index, were it the first of a contiguous vector. Indices at both ends of an `i32` would be mistaken.
    const origins = build.op("sub", index, values.integers(steps, scalarOf(index.type)));
    const hasNoWrap = build.op("sle", origins, index);
    const runs = [0, gang.lanes - 1].map((lane) => {
      const origin = build.extract(origins, lane);
      const isInRun = build.op("and", build.op("eq", origins, values.splat(origin)), hasNoWrap);
      return { origin, lanes: build.op("and", isInRun, active[vector]) };
    });
    const isCovered = build.op("or", build.op("or", runs[0].lanes, runs[1].lanes), build.not(active[vector]));
    return { runs, isCovered };
  });
  const load = (): Parts =>
    vectors.map(({ runs }, vector) => {
      const [first, last] = runs.map(({ origin, lanes }) => {
        const start = build.op("add", bases[vector], build.op("mul", build.resize(origin, I64, true), scaleBytes));
        const loaded = build.emit("maskedLoad", type, [start, lanes], access);
        return build.convert(type.bits < 32 ? "zext" : "bitcast", loaded, values.vectorType(I32));
      });
      return build.select(runs[0].lanes, first, last);
    });
  return { fits: values.allLanes(vectors.map(({ isCovered }) => isCovered)), load };
}
