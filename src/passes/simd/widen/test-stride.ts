// Emits the run-time test of whether a varying address has its likely stride in the active lanes of every vector.

import type { Value } from "../../../ir/core/module.ts";
import { defined } from "../../../support/assert.ts";
import { isIndexExtension } from "../../scalar/fold/patterns.ts";
import type { GangValues, Mask } from "./gang-values.ts";
import { linearAddress } from "./linear-address.ts";

export function hasLikelyStride(address: Value, mask: Mask, values: GangValues): Value {
  const { build, gang, divergence } = values;
  const { term, steps } = linearAddress(address, values);
  const mayWrap = (step: Value): boolean =>
    isIndexExtension(step) && step.attr !== "inbounds" && (step.attr !== "accessed" || mask !== undefined);
  const tests = steps.filter(mayWrap).flatMap((step) => doesNotWrap(step, values));
  const { shape, parts } = values.of(term);
  if (shape.kind === "varying") {
    const stride = defined(divergence.likelyStride(term));
    const offsets = values.integers(
      Array.from({ length: gang.lanes }, (_, lane) => lane * stride),
      term.type,
    );
    const agree = values.eachDistinct([parts, values.maskParts(mask)], ([part, active]) => {
      const isInStep = build.op("eq", build.op("sub", part, offsets), values.splat(build.extract(part, 0)));
      return mask && stride > 0 ? build.op("or", isInStep, build.not(active)) : isInStep;
    });
    tests.push(values.allLanes(agree));
  }
  return values.all(tests);
}

/** Given that the index has its likely stride: for each vector, whether its lowest lane leaves room for the others. */
function doesNotWrap({ op, args: [index] }: Value, values: GangValues): Value[] {
  const last = values.gang.lanes - 1;
  const span = defined(values.divergence.likelyStride(index)) * last;
  const [atMost, max] = op === "sext" ? (["sle", 2 ** 31 - 1] as const) : (["ule", 2 ** 32 - 1] as const);
  return values.eachVector((vector) =>
    values.build.op(atMost, values.lane(values.of(index), vector, span < 0 ? last : 0), max - Math.abs(span)),
  );
}
