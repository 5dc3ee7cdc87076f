// Loads and stores of any type. Reading a struct or an array copies it to a private variable of its own, which
// nothing writes again and which promotion later splits into scalars.

import type { SourceType } from "../../ir/core/debug.ts";
import type { Value } from "../../ir/core/module.ts";
import type { Access } from "../../ir/core/ops.ts";
import { I8, integerType, VOID, withLanes } from "../../ir/core/types.ts";
import { alignmentAt } from "../types/layout.ts";
import { describeLayout } from "./debug/layout-types.ts";
import type { FunctionTranslator, Typed } from "./function.ts";
import { malformed, unsupported } from "./read/errors.ts";
import { isAggregate, partOf, type SpirvType } from "./types.ts";

export interface Place {
  readonly pointer: Value;
  readonly type: SpirvType;
  readonly access: Access;
}

export function privatePlace(pointer: Value, type: SpirvType): Place {
  return { pointer, type, access: { space: "private", alignBytes: type.alignBytes } };
}

/** A member, element or lane. */
export function placeOfPart(fx: FunctionTranslator, whole: Place, index: number): Place {
  const { type, offsetBytes } = partOf(whole.type, index);
  return placeWithin(fx, whole, offsetBytes, type);
}

function placeWithin(fx: FunctionTranslator, { pointer, access }: Place, offsetBytes: number, type: SpirvType): Place {
  const alignBytes = Math.min(alignmentAt(access.alignBytes, offsetBytes), type.alignBytes);
  return { pointer: fx.build.offset(pointer, offsetBytes), type, access: { ...access, alignBytes } };
}

export function readPlace(fx: FunctionTranslator, place: Place): Value {
  const { build } = fx;
  const { pointer, type, access } = place;
  if (isAggregate(type)) {
    const copy = fx.temporary(type);
    copyPlace(fx, copy, place);
    return copy.pointer;
  }
  if (type.kind === "bool") return build.op("ne", build.load(withLanes(I8, type.lanes), pointer, access), 0);
  const pieces = piecesOf(type);
  if (!pieces) return build.load(type.ir, pointer, access);
  return pieces
    .map(({ offsetBytes, bits }) => {
      const part = placeWithin(fx, place, offsetBytes, type);
      const piece = build.convert("zext", build.load(integerType(bits), part.pointer, part.access), type.ir);
      return build.op("shl", piece, 8 * offsetBytes);
    })
    .reduce((low, high) => build.op("or", low, high));
}

export function writePlace(fx: FunctionTranslator, place: Place, stored: Typed): void {
  const { build } = fx;
  const { value, type } = stored;
  if (type.ir !== place.type.ir || type.sizeBytes !== place.type.sizeBytes) {
    malformed("a value does not have the type of the place that it is stored in");
  }
  const pieces = piecesOf(type);
  if (isAggregate(type)) copyPlace(fx, place, privatePlace(value, type));
  else if (pieces) {
    for (const { offsetBytes, bits } of pieces) {
      const { pointer, access } = placeWithin(fx, place, offsetBytes, type);
      build.store(pointer, build.resize(build.op("lshr", value, 8 * offsetBytes), integerType(bits), false), access);
    }
  } else {
    const inMemory = type.kind === "bool" ? build.convert("zext", value, withLanes(I8, type.lanes)) : value;
    build.store(place.pointer, inMemory, place.access);
  }
}

export function copyPlace(
  { build }: FunctionTranslator,
  to: Place,
  from: Place,
  sourceType: SourceType = describeLayout(to.type),
): void {
  const { sizeBytes } = sourceType;
  if (sizeBytes === 0) return;
  build.emit("copy", VOID, [to.pointer, from.pointer], { sizeBytes, to: to.access, from: from.access, sourceType });
}

/** The accesses that make up an integer of 3, 5, 6 or 7 bytes. */
function piecesOf(type: SpirvType): { offsetBytes: number; bits: number }[] | undefined {
  const usedBytes = type.kind === "int" ? Math.ceil(type.bits / 8) : undefined;
  if (usedBytes === undefined || 8 * usedBytes === type.ir.bits) return undefined;
  if (type.ir.lanes > 1) unsupported("a vector of integers of an odd width in memory");
  return [4, 2, 1]
    .filter((size) => usedBytes & size)
    .map((size) => ({ offsetBytes: usedBytes & -(2 * size), bits: 8 * size }));
}
