// Lowers one function. Every parameter and variable is memory, which the optimiser promotes later.

import type { Scope } from "../../ir/core/debug.ts";
import { type Func, undef } from "../../ir/core/module.ts";
import { VOID } from "../../ir/core/types.ts";
import type { FunctionDefinition } from "../symbols.ts";
import { type CType, qualify } from "../types/type.ts";
import { FunctionLowering } from "./context.ts";
import { copyPlace, declarePlace, placeAt, storePlace } from "./places.ts";
import { lowerStatements } from "./statements.ts";
import type { UnitLowering } from "./unit.ts";

export interface FunctionSource {
  readonly definition: FunctionDefinition;
  readonly result: CType;
  readonly scope: Scope;
  /** Whether it is a kernel's entry point, which a launch calls. */
  readonly isEntry: boolean;
}

export function lowerFunction(unit: UnitLowering, fn: Func, source: FunctionSource): void {
  const { definition, result, scope, isEntry } = source;
  const fx = new FunctionLowering(unit, fn, scope);
  const incoming = [...fn.blocks[0].params];
  if (result.kind === "record") fx.resultPlace = placeAt(incoming.splice(0, 1)[0], result);
  for (const [index, symbol] of definition.params.entries()) {
    fx.at(symbol.span);
    const place = declarePlace(fx, symbol);
    if (symbol.type.kind !== "record") storePlace(fx, place, incoming[index]);
    else
      copyPlace(fx, place, placeAt(incoming[index], qualify(symbol.type, { space: isEntry ? "constant" : "private" })));
  }
  lowerStatements(fx, definition.body.body);
  fx.at(definition.closingBrace).return(fn.resultType === VOID ? undefined : undef(fn.resultType));
  removeUnreachableBlocks(fn);
  // Trims each array's spare capacity, since the IR lives as long as the program.
  for (const block of fn.blocks) block.insts = block.insts.slice();
}

function removeUnreachableBlocks(fn: Func): void {
  if (fn.blocks.length === 1) return;
  const reached = new Set([fn.blocks[0]]);
  for (const block of reached) for (const edge of block.terminator.edges) reached.add(edge.to);
  fn.blocks = fn.blocks.filter((block) => reached.has(block));
}
