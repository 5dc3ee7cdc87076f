// How calls to the math functions become IR. The few that are a handful of instructions, and that the
// library itself uses everywhere, are built here; the rest call the OpenCL C in this folder.

import type { Builder } from "../../ir/core/builder.ts";
import type { Value } from "../../ir/core/module.ts";
import { integerType, typeOf } from "../../ir/core/types.ts";
import { defined } from "../../support/assert.ts";
import { built, byScalar, halfAsFloat, instruction, library, perLane, withRole } from "../lowering.ts";
import type { Bindings } from "../overload.ts";
import type { Lowering } from "../table.ts";
import { formatBindings } from "./formats.ts";

/** Calls a scalar library function for each lane, in the call's own type. By default, `f` calls `__f`. */
export function inOwnType(name?: string, bindings?: Bindings): Lowering {
  return (call) => perLane(name ?? `__${call.name}`, { ...formatBindings(call.scalar), ...bindings })(call);
}

/** Like `inOwnType`, but computes halves as floats. */
export function lanewise(name?: string): Lowering {
  return halfAsFloat(inOwnType(name));
}

const onWholeVectors: Lowering = (call) => library(`__${call.name}`, formatBindings(call.scalar))(call);

/** The function `__f`, on whole vectors. */
export const vectorwise = halfAsFloat(onWholeVectors);
export const cross = halfAsFloat(withRole({ kind: "crossProduct" }, onWholeVectors));

/** Uses the cheaper function `relaxedName` for floats, where the build options allow it. */
export function relaxable(relaxedName: string): Lowering {
  return (call) => lanewise(call.relaxedMath && call.scalar === "float" ? relaxedName : undefined)(call);
}

/** Computes a call on floats or halves as the same call on doubles, and rounds the result. */
export function asDouble(lower: Lowering): Lowering {
  return halfAsFloat((call) => {
    const { build, lanes } = call;
    const wide = typeOf("f64", lanes);
    const args = call.args.map((arg) => (arg.type.isFloat ? build.convert("fconvert", arg, wide) : arg));
    const result = defined(lower({ ...call, scalar: "double", args }), `the result of ${call.name}`);
    return build.convert("fconvert", result, call.args[0].type);
  });
}

function binary(emit: (build: Builder, x: Value, y: Value) => Value): Lowering {
  return halfAsFloat(built((build, [x, y]) => emit(build, x, y)));
}

// These two are one instruction on SIMD units. With a NaN they give x, which the library relies on.
export const min = binary((build, x, y) => build.select(build.op("flt", y, x), y, x));
export const max = binary((build, x, y) => build.select(build.op("flt", x, y), y, x));

/** x if `isInOrder` or y is NaN, and otherwise y. A constant y, the usual case, needs no test. */
function firstOrNumber(build: Builder, isInOrder: Value, x: Value, y: Value): Value {
  return build.select(build.op("or", isInOrder, build.op("fne", y, y)), x, y);
}

const lesser = (build: Builder, x: Value, y: Value): Value => firstOrNumber(build, build.op("fle", x, y), x, y);
const greater = (build: Builder, x: Value, y: Value): Value => firstOrNumber(build, build.op("fle", y, x), x, y);

export const fmin = binary(lesser);
export const fmax = binary(greater);
export const clamp = halfAsFloat(built((build, [x, low, high]) => lesser(build, greater(build, x, low), high)));

export const copysign = built((build, [x, y]) => {
  const bits = integerType(x.type.bits, x.type.lanes);
  const signBit = -(1n << BigInt(bits.bits - 1));
  const magnitude = build.op("and", build.convert("bitcast", x, bits), ~signBit);
  const sign = build.op("and", build.convert("bitcast", y, bits), signBit);
  return build.convert("bitcast", build.op("or", magnitude, sign), x.type);
});

export const mad = halfAsFloat(
  built((build, [a, b, c], { target }) =>
    target.hasFma ? build.op("fma", a, b, c) : build.op("fadd", build.op("fmul", a, b), c),
  ),
);

const softwareFma = byScalar({
  half: lanewise("__fma_of_narrower"),
  float: asDouble(inOwnType("__fma_of_narrower")),
  double: inOwnType("__fma_of_doubles"),
});

/** A float's fma would round a half twice. */
export const fma: Lowering = (call) =>
  (call.target.hasFma && call.scalar !== "half" ? instruction("fma") : softwareFma)(call);

/** A fraction must stay below 1 when it is rounded to half. */
export const fract = byScalar({
  half: halfAsFloat(inOwnType("__fract", { BELOW_ONE: "0x1.ffcp-1f" })),
  otherwise: inOwnType(),
});
