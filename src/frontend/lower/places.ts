// Lowers places (C's lvalues), and loads from and stores to them. Each access touches just the bytes that the source
// names, so that two work-items may write `v.x` and `v.y` at once.

import { undef, type Value } from "../../ir/core/module.ts";
import type { Access } from "../../ir/core/ops.ts";
import { I1, I8, PTR, scalarOf, VOID } from "../../ir/core/types.ts";
import type { Span } from "../../support/source.ts";
import { createVariable, type VariableSymbol } from "../symbols.ts";
import { type Expr, type ExprOf, isPlace } from "../tree.ts";
import { alignmentAt, alignOf, sizeOf } from "../types/layout.ts";
import { sourceTypeOf } from "../types/source-type.ts";
import { type CType, isAggregate, numberType, qualify, spaceOf, unqualified } from "../types/type.ts";
import type { FunctionLowering } from "./context.ts";
import { lowerValue } from "./expressions.ts";
import { lowerInitializer } from "./initializers.ts";
import { asNumber, irType, storedType } from "./ir-types.ts";
import { lowerRecord } from "./records.ts";

export interface Place {
  readonly pointer: Value;
  /** Qualified with the object's address space, unless that is private. */
  readonly type: CType;
  /** Inside a packed struct this is less than the type's alignment. */
  readonly alignBytes: number;
  readonly within?: Access["within"];
  /** For a swizzle: which lanes of the vector at `pointer`. */
  readonly lanes?: readonly number[];
}

export function placeAt(pointer: Value, type: CType): Place {
  return { pointer, type, alignBytes: alignOf(type) };
}

export function partOf(fx: FunctionLowering, whole: Place, offsetBytes: number, type: CType): Place {
  const alignBytes = Math.min(alignmentAt(whole.alignBytes, offsetBytes), alignOf(type));
  const outer = whole.within ?? { alignBytes: whole.alignBytes, offsetBytes: 0 };
  return {
    pointer: fx.build.offset(whole.pointer, offsetBytes),
    type: qualify(type, whole.type),
    alignBytes,
    within: outer.alignBytes > alignBytes ? { ...outer, offsetBytes: outer.offsetBytes + offsetBytes } : undefined,
  };
}

/** Starts the lifetime of a private variable. */
export function declarePlace(fx: FunctionLowering, symbol: VariableSymbol): Place {
  const variable = fx.variableFor(symbol);
  fx.build.emit("declare", VOID, [], variable);
  return placeAt(fx.build.address(variable), symbol.type);
}

export function temporaryPlace(fx: FunctionLowering, type: CType, span: Span): Place {
  fx.at(span);
  return declarePlace(fx, createVariable("", qualify(unqualified(type), { space: "private" }), span));
}

/** Where an expression's object is. A value that is not in memory is put there. */
export function lowerPlace(fx: FunctionLowering, expr: Expr): Place {
  fx.descend(expr.span);
  const place = findPlace(fx, expr);
  fx.ascend();
  return place;
}

function findPlace(fx: FunctionLowering, expr: Expr): Place {
  switch (expr.kind) {
    case "variable":
    case "string":
      return placeAt(fx.at(expr.span).address(fx.variableFor(expr.symbol)), expr.symbol.type);
    case "compoundLiteral": {
      fx.at(expr.span);
      const place = declarePlace(fx, expr.symbol);
      lowerInitializer(fx, place, expr.initializer, expr.span);
      return place;
    }
    case "dereference":
      return placeAt(lowerValue(fx, expr.pointer), expr.type);
    case "member": {
      const whole = lowerPlace(fx, expr.base);
      fx.at(expr.span);
      return partOf(fx, whole, expr.offsetBytes, expr.type);
    }
    case "element":
      return findElement(fx, expr);
    default:
      if (expr.kind === "swizzle" && isPlace(expr)) return { ...lowerPlace(fx, expr.base), lanes: expr.lanes };
      return isAggregate(expr.type) ? lowerRecord(fx, expr) : spill(fx, expr);
  }
}

function spill(fx: FunctionLowering, expr: Expr): Place {
  const value = lowerValue(fx, expr);
  const place = temporaryPlace(fx, expr.type, expr.span);
  storePlace(fx, place, value);
  return place;
}

function findElement(fx: FunctionLowering, expr: ExprOf<"element">): Place {
  const whole = lowerPlace(fx, expr.base);
  const index = lowerValue(fx, expr.index);
  const { type } = expr.base;
  // A length of 0 is the old way to write a flexible array member.
  const length = (type.kind === "array" ? type.length : asNumber(type).lanes) || undefined;
  const scaleBytes = sizeOf(expr.type);
  return {
    pointer: fx.at(expr.span).emit("ptradd", PTR, [whole.pointer, index], { scaleBytes, length }),
    type: qualify(expr.type, whole.type),
    alignBytes: Math.min(alignmentAt(whole.alignBytes, scaleBytes), alignOf(expr.type)),
  };
}

function accessOf({ type, alignBytes, within }: Place): Access {
  const space = spaceOf(type);
  const access = within ? { space, alignBytes, within } : { space, alignBytes };
  if (type.isVolatile) return { ...access, volatile: true };
  return space === "constant" ? { ...access, invariant: true } : access;
}

export function loadPlace(fx: FunctionLowering, place: Place): Value {
  const { build } = fx;
  if (place.lanes) {
    const run = contiguousRun(fx, place, place.lanes);
    if (run) return loadPlace(fx, run);
    const element = scalarOf(irType(place.type));
    const values = place.lanes.map((lane) =>
      hasLane(place, lane) ? loadPlace(fx, lanesAt(fx, place, lane, 1)) : undef(element),
    );
    return build.vector(values);
  }
  const stored = build.load(storedType(place.type), place.pointer, accessOf(place));
  return irType(place.type) === I1 ? build.op("ne", stored, 0) : stored;
}

export function storePlace(fx: FunctionLowering, place: Place, value: Value): void {
  const { build } = fx;
  if (!place.lanes) {
    build.store(place.pointer, value.type === I1 ? build.convert("zext", value, I8) : value, accessOf(place));
    return;
  }
  const run = contiguousRun(fx, place, place.lanes);
  if (run) storePlace(fx, run, value);
  else {
    for (const [index, lane] of place.lanes.entries()) {
      if (hasLane(place, lane)) storePlace(fx, lanesAt(fx, place, lane, 1), build.extract(value, index));
    }
  }
}

export function copyPlace(fx: FunctionLowering, to: Place, from: Place): void {
  const sizeBytes = sizeOf(to.type);
  if (sizeBytes === 0) return;
  const attr = { sizeBytes, to: accessOf(to), from: accessOf(from), sourceType: sourceTypeOf(to.type) };
  fx.build.emit("copy", VOID, [to.pointer, from.pointer], attr);
}

export function clearPlace(fx: FunctionLowering, place: Place): void {
  const sizeBytes = sizeOf(place.type);
  if (sizeBytes > 0) fx.build.emit("clear", VOID, [place.pointer], { sizeBytes, to: accessOf(place) });
}

function hasLane(vector: Place, lane: number): boolean {
  return lane < asNumber(vector.type).lanes;
}

function lanesAt(fx: FunctionLowering, vector: Place, first: number, count: number): Place {
  const { scalar } = asNumber(vector.type);
  return partOf(fx, vector, first * sizeOf(numberType(scalar)), numberType(scalar, count));
}

/** Consecutive lanes are accessed with one load or store. */
function contiguousRun(fx: FunctionLowering, vector: Place, lanes: readonly number[]): Place | undefined {
  const isRun = lanes.every((lane, index) => lane === lanes[0] + index && hasLane(vector, lane));
  return isRun ? lanesAt(fx, vector, lanes[0], lanes.length) : undefined;
}
