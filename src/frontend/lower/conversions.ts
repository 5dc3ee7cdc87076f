// Converts values between types. A half is its bits in the IR, and the library converts those.

import { constant, undef, type Value } from "../../ir/core/module.ts";
import { F32, I1, I32, I64, PTR, sizeBytes, withLanes } from "../../ir/core/types.ts";
import { halfFromBits } from "../evaluate/floats.ts";
import { type CType, isLongLong, type NumberType, numberType, SCALARS, spaceOf } from "../types/type.ts";
import type { FunctionLowering } from "./context.ts";
import { extendToInt128, floatToInt128, int128ToFloat, isInt128NonZero } from "./int128.ts";
import { asNumber, irType } from "./ir-types.ts";

const HALF_MAGNITUDE = 0x7fff;
const ULONG = numberType("ulong");

/** Converts to any type but `void` and `bool`. */
export function convertValue(fx: FunctionLowering, value: Value, from: CType, to: CType): Value {
  const { build } = fx;
  if (from.kind === "pointer" && to.kind === "pointer") {
    const spaces = { from: spaceOf(from.pointee), to: spaceOf(to.pointee) };
    return spaces.from === spaces.to ? value : build.emit("spaceCast", PTR, [value], spaces);
  }
  if (from.kind === "pointer") return convertValue(fx, build.convert("ptrtoint", value, I64), ULONG, to);
  if (from.kind !== "number") return value;
  if (to.kind === "pointer") return build.convert("inttoptr", convertNumber(fx, value, from, ULONG), PTR);
  if (to.kind !== "number") return build.resize(value, irType(to), false);
  if (from.lanes === to.lanes) return convertNumber(fx, value, from, to);

  // `true` fills a vector's lanes with -1 (OpenCL C §6.4.2).
  const element = numberType(to.scalar);
  if (from.scalar !== "bool") return build.splat(convertNumber(fx, value, from, element), to.lanes);
  return build.splat(convertNumber(fx, build.convert("sext", value, I32), numberType("int"), element), to.lanes);
}

/** Returns an `i1` for each lane. */
export function isNonZero(fx: FunctionLowering, value: Value, type: CType): Value {
  const { build } = fx;
  if (value.type === I1) return value;
  if (isLongLong(type)) return isInt128NonZero(build, value);
  if (type.kind === "number" && type.scalar === "half")
    return build.op("ne", build.op("and", value, HALF_MAGNITUDE), 0);
  return build.op(value.type.isFloat ? "fne" : "ne", value, 0);
}

/** The two types must have the same number of lanes. */
function convertNumber(fx: FunctionLowering, value: Value, from: NumberType, to: NumberType): Value {
  const { build } = fx;
  if (from.scalar === to.scalar) return value;
  const float = numberType("float", to.lanes);
  if (from.scalar === "half") return convertNumber(fx, halfToFloat(fx, value), float, to);
  if (to.scalar === "half") {
    if (from.scalar === "double") return callForEachLane(fx, "__double_to_half", value);
    // Converting through float rounds twice only for integers that overflow a half anyway.
    return floatToHalf(fx, convertNumber(fx, value, from, float));
  }

  const [source, target] = [SCALARS[from.scalar], SCALARS[to.scalar]];
  const type = irType(to);
  if (isLongLong(from)) {
    if (to.scalar === "float" || to.scalar === "double") return int128ToFloat(fx, value, source.isSigned, to.scalar);
    return isLongLong(to) ? value : build.resize(build.extract(value, 0), type, false);
  }
  if (isLongLong(to)) {
    return source.isFloat ? floatToInt128(fx, value, target.isSigned) : extendToInt128(build, value, source.isSigned);
  }
  const word = withLanes(I32, to.lanes);
  if (source.isFloat && target.isFloat) return build.convert("fconvert", value, type);
  if (source.isFloat) {
    if (target.bits < 32) return build.convert("trunc", build.emit("fptosi", word, [value], to.scalar), type);
    return build.emit(target.isSigned ? "fptosi" : "fptoui", type, [value], to.scalar);
  }
  if (!target.isFloat) return build.resize(value, type, source.isSigned);
  if (source.bits < 32) return build.convert("sitofp", build.resize(value, word, source.isSigned), type);
  return build.convert(source.isSigned ? "sitofp" : "uitofp", value, type);
}

export function halfToFloat(fx: FunctionLowering, bits: Value): Value {
  if (bits.op === "const") return constant(withLanes(F32, bits.type.lanes), halfFromBits(Number(bits.attr)));
  return callForEachLane(fx, "__half_to_float", bits);
}

export function floatToHalf(fx: FunctionLowering, value: Value): Value {
  return callForEachLane(fx, "__float_to_half", value);
}

function callForEachLane(fx: FunctionLowering, name: string, value: Value): Value {
  const { build } = fx;
  const callee = fx.unit.context.libraryFunction(name, {});
  return build.vector(
    Array.from({ length: value.type.lanes }, (_, lane) => build.call(callee, [build.extract(value, lane)])),
  );
}

/** A three-lane vector has the size of a four-lane one, so `as_type` may add or drop one. */
export function reinterpretValue(fx: FunctionLowering, value: Value, to: CType): Value {
  const type = irType(to);
  if (sizeBytes(value.type) === sizeBytes(type)) return fx.build.convert("bitcast", value, type);
  const padded = value.type.lanes === 3 ? pickLanes(fx, value, [0, 1, 2, 3]) : value;
  if (asNumber(to).lanes !== 3) return fx.build.convert("bitcast", padded, type);
  return pickLanes(fx, fx.build.convert("bitcast", padded, withLanes(type, 4)), [0, 1, 2]);
}

/** A lane past the end is undefined. */
export function pickLanes(fx: FunctionLowering, vector: Value, lanes: readonly number[]): Value {
  const width = vector.type.lanes;
  const type = withLanes(vector.type, lanes.length);
  if (lanes.length === 1) return lanes[0] < width ? fx.build.extract(vector, lanes[0]) : undef(type);
  const picks = lanes.map((lane) => Math.min(lane, width));
  return fx.build.emit("shuffle", type, [vector, picks.includes(width) ? undef(vector.type) : vector], picks);
}
