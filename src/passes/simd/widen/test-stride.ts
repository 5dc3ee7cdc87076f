// Emits the run-time test of whether a varying address has its likely stride in every vector of the gang.

import type { Value } from "../../../ir/core/module.ts";
import { defined } from "../../../support/assert.ts";
import { constantFactor } from "../../lower/address-terms.ts";
import { isIndexExtension } from "../../scalar/fold/patterns.ts";
import type { GangValues } from "./gang-values.ts";

/** It tests only the innermost term that holds all the variation, which accesses to several rows often share. */
export function hasLikelyStride(address: Value, values: GangValues): Value {
  const { build, gang, divergence } = values;
  const tests: Value[] = [];
  let term = address;
  for (let inner = varyingOperand(term, values); inner; inner = varyingOperand(term, values)) {
    if (isIndexExtension(term) && term.attr !== "inbounds") tests.push(...doesNotWrap(term, values));
    term = inner;
  }
  const { shape, parts } = values.of(term);
  if (shape.kind === "varying") {
    const stride = defined(divergence.likelyStride(term));
    const steps = values.integers(
      Array.from({ length: gang.lanes }, (_, lane) => lane * stride),
      term.type,
    );
    const agree = values.eachDistinct([parts], ([part]) =>
      build.op("eq", build.op("sub", part, steps), values.splat(build.extract(part, 0))),
    );
    tests.push(values.allLanes(agree));
  }
  return values.all(tests);
}

/** The one operand from which a varying value gets its variation, if the value is linear in it. */
function varyingOperand(value: Value, values: GangValues): Value | undefined {
  if (values.shapeOf(value).kind === "affine") return undefined;
  if (isIndexExtension(value) || constantFactor(value)) return value.args[0];
  const steady =
    value.op === "add" ? value.args.findIndex((arg) => values.shapes.stride(values.shapeOf(arg)) === 0) : -1;
  return steady < 0 ? undefined : value.args[1 - steady];
}

/** Given that the index has its likely stride: for each vector, whether its first and last lanes are in order. */
function doesNotWrap({ op, args: [index] }: Value, values: GangValues): Value[] {
  const ends = [0, values.gang.lanes - 1];
  if (defined(values.divergence.likelyStride(index)) < 0) ends.reverse();
  return values.eachVector((vector) => {
    const [low, high] = ends.map((lane) => values.lane(values.of(index), vector, lane));
    return values.build.op(op === "sext" ? "sle" : "ule", low, high);
  });
}
