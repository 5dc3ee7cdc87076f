// Extends an affine 32-bit index that is marked `accessed`, so that it stays affine in 64 bits.
//
// The index may wrap within the gang, as `i - 1` does for an unsigned `i` that starts at 0. But the active lanes all
// access one small buffer, so they lie on the same side of the wrap, and that side decides the base.

import type { Value } from "../../../ir/core/module.ts";
import { I64 } from "../../../ir/core/types.ts";
import type { Affine } from "../analysis/shape.ts";
import type { GangValues, Mask, Parts } from "./gang-values.ts";

export function extendAccessedIndex(inst: Value, shape: Affine, mask: Mask, values: GangValues): Parts {
  const { build } = values;
  const index = values.of(inst.args[0]);
  const [op, atMost] = inst.op === "sext" ? (["sext", "sle"] as const) : (["zext", "ule"] as const);
  const vectors = mask ? values.vectors(index) : [];
  return values.eachBase(shape, (first) => {
    const { low, high } = values.shapes.offsetRange(shape, first);
    const lowest = values.plus(index.parts[first], low);
    const base = values.plus(build.convert(op, lowest, I64), -low);
    if (!mask || low === high) return base;

    const [wraps, after] = [build.newBlock(), build.newBlock([I64])];
    const isInOrder = build.op(atMost, lowest, values.plus(index.parts[first], high));
    build.branch(isInOrder, { to: after, args: [base] }, wraps);
    build.block = wraps;
    const activeBeforeWrap = shape.bases.flatMap((shared, k) =>
      shared === first ? build.op("and", mask[k], build.op(atMost, values.splat(lowest), vectors[k])) : [],
    );
    build.jump(after, [build.select(values.anyLane(activeBeforeWrap), base, values.plus(base, -(2 ** 32)))]);
    build.block = after;
    return after.params[0];
  });
}
