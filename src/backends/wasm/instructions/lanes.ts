// Selects instructions for building vectors, and for shuffles, masks and selects.

import { integerValue, type Value } from "../../../ir/core/module.ts";
import type { Type } from "../../../ir/core/types.ts";
import { complemented, isZeroBits, matchMinMax } from "../../patterns.ts";
import { type Expr, i32, op, opWith, select, shuffle32 } from "../expression.ts";
import { LANES, laneTypeOf, partTypesOf, type Selection, shapeOf } from "../selection.ts";

export const ALL_LANES = 2 ** LANES - 1;

/** Converts a scalar to its representation in a lane: a true `i1` is 1 as a scalar, and -1 in a lane. */
function asLane(type: Type, scalar: Expr): Expr {
  return type.bits === 1 ? op("i32.sub", i32(0), scalar) : scalar;
}

/** The parts of a vector of `type`, from a scalar for each lane. */
export function assemble(type: Type, lanes: readonly Expr[]): Expr[] {
  const shape = shapeOf(type);
  const groups = type.bits === 64 ? [lanes.slice(0, 2), lanes.slice(2)] : [lanes];
  return groups.map(([first, ...rest]) =>
    rest.reduce(
      (part, scalar, index) => opWith(`${shape}.replace_lane`, [index + 1], part, asLane(type, scalar)),
      op(`${shape}.splat`, asLane(type, first)),
    ),
  );
}

export function selectSplat(selection: Selection, inst: Value): Expr[] {
  const [scalar] = inst.args;
  const source = selection.whole(scalar);
  const isSplatAlready = selection.loads.isOnlyFor(scalar, "splat");
  const part = selection.code.keep(
    isSplatAlready ? source : op(`${shapeOf(inst.type)}.splat`, asLane(inst.type, source)),
  );
  return partTypesOf(inst.type).map(() => part);
}

export function selectVectorOf(selection: Selection, { type, args }: Value): Expr[] {
  const constants = args.flatMap((arg) => (arg.op === "const" ? [type.bits === 1 ? -arg.attr : arg.attr] : []));
  if (constants.length < LANES) {
    const lanes = args.map((arg) => selection.whole(arg));
    return assemble(type, lanes);
  }
  const groups = type.bits === 64 ? [constants.slice(0, 2), constants.slice(2)] : [constants];
  return groups.map((group) => selection.vectorConstant(laneTypeOf(type), ...group));
}

export function selectInsert(selection: Selection, { type, args }: Value, lane: number): Expr[] {
  const perPart = type.bits === 64 ? 2 : 4;
  const parts = [...selection.parts(args[0])];
  const index = Math.floor(lane / perPart);
  const scalar = asLane(type, selection.whole(args[1]));
  parts[index] = opWith(`${shapeOf(type)}.replace_lane`, [lane % perPart], parts[index], scalar);
  return parts;
}

export function selectShuffle(selection: Selection, { type, args }: Value, lanes: readonly number[]): Expr[] {
  const sources = args.flatMap((arg) => selection.parts(arg));
  if (type.bits < 64) return [shuffle32(sources[0], sources[1], lanes)];
  return [lanes.slice(0, 2), lanes.slice(2)].map(([first, second]) => {
    const [low, high] = [2 * (first % 2), 4 + 2 * (second % 2)];
    return shuffle32(sources[first >> 1], sources[second >> 1], [low, low + 1, high, high + 1]);
  });
}

/** The low halves of four 64-bit lanes. */
export function packLowHalves([low, high]: readonly Expr[]): Expr {
  return shuffle32(low, high, [0, 2, 4, 6]);
}

export function laneBits(selection: Selection, mask: Value): Expr {
  const uniform = integerValue(mask);
  return uniform === undefined ? op("i32x4.bitmask", selection.whole(mask)) : i32(uniform ? ALL_LANES : 0);
}

/** A mask for each part of a vector of `type`. */
export function masksFor(selection: Selection, mask: Value, type: Type): readonly Expr[] {
  const narrow = selection.whole(mask);
  if (type.bits < 64) return [narrow];
  const wide = selection.wideMasks.get(mask);
  return wide ?? [shuffle32(narrow, narrow, [0, 0, 1, 1]), shuffle32(narrow, narrow, [2, 2, 3, 3])];
}

/** The relaxed instruction is a single blend, and is exact when each lane of the mask is 0 or -1. */
export function blend(selection: Selection, mask: Expr, ifSet: Expr, ifClear: Expr): Expr {
  const name = selection.module.options.relaxedSimd ? "i32x4.relaxed_laneselect" : "v128.bitselect";
  return op(name, ifSet, ifClear, mask);
}

export function selectSelect(selection: Selection, inst: Value): Expr[] {
  const minMax = inst.args[0].type.lanes > 1 ? matchMinMax(inst) : undefined;
  if (minMax) {
    const [a, b] = [selection.parts(minMax.a), selection.parts(minMax.b)];
    return a.map((part, index) => op(`${shapeOf(inst.type)}.p${minMax.kind}`, b[index], part));
  }
  const negated = complemented(inst.args[0]);
  const [condition, ifTrue, ifFalse] = negated ? [negated, inst.args[2], inst.args[1]] : inst.args;
  const [a, b] = [selection.parts(ifTrue), selection.parts(ifFalse)];
  if (condition.type.lanes === 1) return a.map((part, index) => select(selection.whole(condition), part, b[index]));
  return masksFor(selection, condition, inst.type).map((mask, index) => {
    if (isZeroBits(ifFalse)) return op("v128.and", a[index], mask);
    return isZeroBits(ifTrue) ? op("v128.andnot", b[index], mask) : blend(selection, mask, a[index], b[index]);
  });
}
