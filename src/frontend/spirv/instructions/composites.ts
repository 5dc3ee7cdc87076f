// Building vectors, structs and arrays, and taking them apart.

import { mapLanes } from "../../../builtins/lowering.ts";
import { constant, type Value } from "../../../ir/core/module.ts";
import { scalarOf } from "../../../ir/core/types.ts";
import type { FunctionTranslator, Handler, Handlers, Typed } from "../function.ts";
import { type Place, placeOfPart, privatePlace, readPlace, writePlace } from "../places.ts";
import { malformed } from "../read/errors.ts";
import { asNumber, countParts, isAggregate, partOf, type SpirvType } from "../types.ts";

const UNDEFINED_LANE = 0xffffffff;

function lanesOf({ build }: FunctionTranslator, { value, type }: Typed): Value[] {
  return Array.from({ length: asNumber(type).lanes }, (_, lane) => build.extract(value, lane));
}

export function construct(fx: FunctionTranslator, type: SpirvType, parts: readonly Typed[]): Value {
  if (!isAggregate(type)) {
    const lanes = parts.flatMap((part) => lanesOf(fx, part));
    return lanes.length === countParts(type) ? fx.build.vector(lanes) : malformed("a vector has the wrong length");
  }
  if (parts.length !== countParts(type)) malformed("a composite has the wrong number of parts");
  const whole = fx.temporary(type);
  for (const [index, part] of parts.entries()) writePlace(fx, placeOfPart(fx, whole, index), part);
  return whole.pointer;
}

function follow(fx: FunctionTranslator, whole: Place, indices: readonly number[]): Place {
  return indices.reduce((place, index) => placeOfPart(fx, place, index), whole);
}

/** The one index of a vector's lane. */
function laneAt(type: SpirvType, indices: readonly number[]): number {
  if (indices.length !== 1) malformed("a vector takes one index");
  partOf(type, indices[0]);
  return indices[0];
}

const extract: Handler = (fx, inst) => {
  const { value, type } = fx.typed(inst.at(0));
  // llvm-spirv turns `get_global_id(3)` into a lane past the end.
  if (!isAggregate(type) && inst.at(1) >= countParts(type)) return constant(scalarOf(type.ir), 0);
  if (!isAggregate(type)) return fx.build.extract(value, laneAt(type, inst.from(1)));
  const part = follow(fx, privatePlace(value, type), inst.from(1));
  return isAggregate(part.type) ? part.pointer : readPlace(fx, part);
};

const insert: Handler = (fx, inst) => {
  const [part, { value, type }] = [fx.typed(inst.at(0)), fx.typed(inst.at(1))];
  if (!isAggregate(type)) {
    const lane = laneAt(type, inst.from(2));
    return value.type.lanes === 1 ? part.value : fx.build.emit("insert", value.type, [value, part.value], lane);
  }
  const copy = readPlace(fx, privatePlace(value, type));
  writePlace(fx, follow(fx, privatePlace(copy, type), inst.from(2)), part);
  return copy;
};

const shuffle: Handler = (fx, inst) => {
  const type = asNumber(fx.resultType(inst));
  const lanes = [inst.at(0), inst.at(1)].flatMap((id) => lanesOf(fx, fx.typed(id)));
  if (inst.operandCount - 2 !== type.lanes) malformed("a vector has the wrong length");
  const pick = (lane: number): Value =>
    lane === UNDEFINED_LANE
      ? constant(scalarOf(type.ir), 0)
      : (lanes.at(lane) ?? malformed(`there is no lane ${lane}`));
  return fx.build.vector(inst.from(2).map(pick));
};

export const compositeHandlers: Handlers = {
  Undef: (fx, inst) => fx.zero(fx.resultType(inst)),
  CompositeConstruct: (fx, inst) =>
    construct(
      fx,
      fx.resultType(inst),
      inst.from(0).map((id) => fx.typed(id)),
    ),
  CompositeExtract: extract,
  CompositeInsert: insert,
  VectorShuffle: shuffle,
  VectorExtractDynamic(fx, inst) {
    const index = fx.index(inst.at(1));
    return lanesOf(fx, fx.typed(inst.at(0))).reduce((chosen, value, lane) =>
      fx.build.select(fx.build.op("eq", index, lane), value, chosen),
    );
  },
  VectorInsertDynamic(fx, inst) {
    const [vector, inserted, index] = [fx.value(inst.at(0)), fx.value(inst.at(1)), fx.index(inst.at(2))];
    return mapLanes(fx.build, vector, (value, lane) =>
      fx.build.select(fx.build.op("eq", index, lane), inserted, value),
    );
  },
};
