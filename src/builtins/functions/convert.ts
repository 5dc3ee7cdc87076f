// convert_<type><n>[_sat][_<rounding>]. There are hundreds of names, so each is parsed when used.

import type { Builder } from "../../ir/core/builder.ts";
import type { ScalarName } from "../../ir/core/debug.ts";
import { constant, type Value } from "../../ir/core/module.ts";
import { I32, integerType } from "../../ir/core/types.ts";
import { halfToFloat, mapLanes, typeBindings } from "../lowering.ts";
import type { Bindings } from "../overload.ts";
import { type Call, combinations, defineByPattern, type Row } from "../table.ts";
import { bitsOf, floats, integerRange, integers, irType, isFloat, isScalarName, isSigned, numbers } from "../types.ts";

export type Rounding = "rte" | "rtz" | "rtp" | "rtn";

export const ROUNDING_SUFFIXES = ["", "_rte", "_rtz", "_rtp", "_rtn"];
export const WIDTH_SUFFIXES = ["", "2", "3", "4", "8", "16"];

/** Rounding modes as convert.cl encodes them: the sign of the infinity to round towards. */
const DIRECTIONS = { rtz: 0, rtp: 1, rtn: -1 } as const;
const TO_INTEGRAL = { rte: "rint", rtp: "ceil", rtn: "floor" } as const;

export const convertBuiltins = defineByPattern(
  /^convert_([a-z]+)(2|3|4|8|16)?(_sat)?(?:_(rt[ezpn]))?$/,
  ([to = "", width, sat, mode]): Row[] => {
    if (!isScalarName(to) || to === "bool" || (sat && isFloat(to))) return [];
    const rounding = mode as Rounding | undefined;
    const lower = (call: Call): Value =>
      isFloat(to)
        ? toFloat(call, call.args[0], to, rounding ?? "rte")
        : toInteger(call, call.args[0], to, rounding ?? "rtz", sat !== undefined);
    return [{ over: numbers, widths: [Number(width ?? 1)], forms: [`${to}N(T)`], lower }];
  },
  () => [
    ...combinations(["convert_"], integers, WIDTH_SUFFIXES, ["", "_sat"], ROUNDING_SUFFIXES),
    ...combinations(["convert_"], floats, WIDTH_SUFFIXES, ROUNDING_SUFFIXES),
  ],
);

function toInteger(call: Call, value: Value, to: ScalarName, rounding: Rounding, saturates: boolean): Value {
  const { build, scalar: from, lanes } = call;
  if (!isFloat(from)) return betweenIntegers(build, value, from, to, saturates);
  const real = from === "half" ? halfToFloat(call, value) : value;
  const integral = rounding === "rtz" ? real : build.op(TO_INTEGRAL[rounding], real);
  // The IR's conversions saturate, but only give 32 or 64 bits.
  const wide = bitsOf(to) < 32 ? "int" : to;
  const op = isSigned(wide) ? "fptosi" : "fptoui";
  const converted = build.emit(op, irType(wide, lanes), [integral], saturates ? undefined : to);
  return betweenIntegers(build, converted, wide, to, saturates);
}

function betweenIntegers(build: Builder, value: Value, from: ScalarName, to: ScalarName, saturates: boolean): Value {
  const source = integerRange(from);
  const target = integerRange(to);
  let clamped = value;
  if (saturates && target.lowest > source.lowest) clamped = build.op("smax", clamped, target.lowest);
  if (saturates && target.highest < source.highest) {
    clamped = build.op(isSigned(from) ? "smin" : "umin", clamped, target.highest);
  }
  return build.resize(clamped, irType(to, value.type.lanes), isSigned(from));
}

/** Converts a value of the call's type T. */
export function toFloat(call: Call, value: Value, to: ScalarName, rounding: Rounding): Value {
  const { build, scalar: from, lanes } = call;
  if (from === to) return value;
  const type = irType(to, lanes);
  if (from === "half") return build.convert("fconvert", halfToFloat(call, value), type);

  if (to === "half") {
    // An integer that a float cannot hold is far beyond any half, so rounding twice does no harm.
    const single =
      from === "double"
        ? mapLanes(build, value, (lane) => call.library("__double_to_odd_float", [lane]))
        : toFloat(call, value, "float", "rte");
    return rounding === "rte"
      ? mapLanes(build, single, (lane) => call.library("__float_to_half", [lane]))
      : directed(call, "__float_to_half_directed", single, rounding);
  }

  const needsDirection = rounding !== "rte" && bitsOf(from) >= bitsOf(to);
  if (isFloat(from)) {
    return needsDirection
      ? directed(call, "__double_to_float_directed", value, rounding)
      : build.convert("fconvert", value, type);
  }
  if (needsDirection) {
    const bindings = { ...typeBindings(to, 1), SOURCE: from, MAGNITUDE: bitsOf(from) === 32 ? "uint" : "ulong" };
    return directed(call, "__integer_to_float_directed", value, rounding, bindings);
  }
  if (bitsOf(from) >= 32) return build.convert(isSigned(from) ? "sitofp" : "uitofp", value, type);
  return build.convert("sitofp", build.resize(value, integerType(32, lanes), isSigned(from)), type);
}

function directed(
  call: Call,
  name: string,
  value: Value,
  rounding: keyof typeof DIRECTIONS,
  bindings?: Bindings,
): Value {
  const direction = constant(I32, DIRECTIONS[rounding]);
  return mapLanes(call.build, value, (lane) => call.library(name, [lane, direction], bindings));
}
