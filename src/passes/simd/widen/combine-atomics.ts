// Warp-aggregated atomics: when a whole gang adds to one counter, it makes a single atomic addition of the sum. A prefix
// sum gives each lane the result that it would have had if the lanes had added in order.

import { cloneInst } from "../../../ir/core/clone.ts";
import { constant, type Inst } from "../../../ir/core/module.ts";
import type { GangValues, Mask, Parts } from "./gang-values.ts";

export function canCombine({ attr, args }: Inst<"atomic">, values: GangValues): boolean {
  const adds = attr.operation === "add" || attr.operation === "sub";
  return adds && values.isEnabled("combine-atomics") && values.shapes.isUniform(values.shapeOf(args[0]));
}

export function combineAtomics(inst: Inst<"atomic">, mask: Mask, values: GangValues): Parts {
  const { build, gang } = values;
  const nothing = constant(values.vectorType(inst.type), 0);
  let total = constant(inst.type, 0);
  const earlier = values.vectors(values.of(inst.args[1])).map((part, vector) => {
    const amounts = mask ? build.select(mask[vector], part, nothing) : part;
    const sums = Array.from({ length: gang.lanes }, (_, lane) => {
      const before = total;
      total = build.op("add", total, build.extract(amounts, lane));
      return before;
    });
    return build.vector(sums);
  });
  const old = cloneInst(inst, [values.lane(values.of(inst.args[0]), 0, 0), total], inst.type);
  build.block.insts.push(old);
  return earlier.map((sums) =>
    build.op(inst.attr.operation === "add" ? "add" : "sub", build.splat(old, gang.lanes), sums),
  );
}
