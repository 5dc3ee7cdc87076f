// Initialises a private object: zeroes it if its initialiser leaves gaps, then stores each part.

import type { Value } from "../../ir/core/module.ts";
import type { Span } from "../../support/source.ts";
import { evaluateInitializer } from "../evaluate/evaluate.ts";
import { createVariable } from "../symbols.ts";
import type { Expr, Initializer } from "../tree.ts";
import { sizeOf } from "../types/layout.ts";
import { isAggregate, qualify } from "../types/type.ts";
import type { FunctionLowering } from "./context.ts";
import { lowerValue } from "./expressions.ts";
import { clearPlace, copyPlace, lowerPlace, type Place, partOf, placeAt, storePlace } from "./places.ts";

/** A table with more constants than this is copied from constant memory instead. */
const MAX_CONSTANT_STORES = 64;

export function lowerInitializer(fx: FunctionLowering, object: Place, initializer: Initializer, span: Span): void {
  if (initializer.length > MAX_CONSTANT_STORES && copyFromTable(fx, object, initializer, span)) return;
  if (!coversInOrder(initializer, sizeOf(object.type))) clearPlace(fx, object);
  // A range designator gives several parts one expression, which is evaluated once.
  const sources = new Map<Expr, Value | Place>();
  for (const { offsetBytes, type, value } of initializer) {
    const source = value && (sources.get(value) ?? (isAggregate(type) ? lowerPlace(fx, value) : lowerValue(fx, value)));
    if (source) sources.set(value, source);
    fx.at(span);
    const part = partOf(fx, object, offsetBytes, type);
    if (!source) clearPlace(fx, part);
    else if ("op" in source) storePlace(fx, part, source);
    else copyPlace(fx, part, source);
  }
}

function coversInOrder(initializer: Initializer, sizeBytes: number): boolean {
  let endBytes = 0;
  for (const { offsetBytes, type } of initializer) {
    if (offsetBytes !== endBytes) return false;
    endBytes += sizeOf(type);
  }
  return endBytes === sizeBytes;
}

function copyFromTable(fx: FunctionLowering, object: Place, initializer: Initializer, span: Span): boolean {
  const data = evaluateInitializer(initializer);
  if (!("bytes" in data)) return false;
  const table = createVariable("", qualify(object.type, { space: "constant" }), span);
  table.data = data;
  copyPlace(fx, object, placeAt(fx.at(span).address(fx.variableFor(table)), table.type));
  return true;
}
