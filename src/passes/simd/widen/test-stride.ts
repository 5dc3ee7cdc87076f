// Emits the run-time test of whether a varying address has its likely stride in every vector of the gang.

import type { Value } from "../../../ir/core/module.ts";
import { defined } from "../../../support/assert.ts";
import { constantFactor } from "../../lower/address-terms.ts";
import { isIndexExtension } from "../../scalar/fold/patterns.ts";
import type { GangValues, Mask } from "./gang-values.ts";

/** It tests only the innermost term that holds all the variation, which accesses to several rows often share. */
export function hasLikelyStride(address: Value, mask: Mask, values: GangValues): Value {
  const { build, gang, divergence } = values;
  const tests: Value[] = [];
  let term = address;
  for (let inner = varyingOperand(term, values); inner; inner = varyingOperand(term, values)) {
    const cannotWrap = term.attr === "inbounds" || (term.attr === "accessed" && !mask);
    if (isIndexExtension(term) && !cannotWrap) tests.push(...doesNotWrap(term, values));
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
  const uniform =
    value.op === "add" ? value.args.findIndex((arg) => values.shapes.stride(values.shapeOf(arg)) === 0) : -1;
  return uniform < 0 ? undefined : value.args[1 - uniform];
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
