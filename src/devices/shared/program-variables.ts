// Puts a program's global and constant variables in device memory.

import { alignUp } from "../../ir/core/launch-block.ts";
import type { Module, Variable } from "../../ir/core/module.ts";
import type { WasmMemory } from "../wasm/wasm-memory.ts";
import { layOutVariables } from "./variable-layout.ts";

export interface ProgramVariables {
  addressOf(variable: Variable): bigint;
  release(): void;
}

/** Undefined when there is no room. */
export function placeVariables(module: Module, memory: WasmMemory): ProgramVariables | undefined {
  const layout = layOutVariables(module);
  const region = memory.take(layout.sizeBytes + layout.alignBytes);
  if (!region) return undefined;
  const start = alignUp(region.offsetBytes, layout.alignBytes);
  layout.initialise(memory.bytes(start, layout.sizeBytes), memory.addressOf(start));
  return {
    addressOf: (variable) => memory.addressOf(start + layout.offsetOf(variable)),
    release: () => memory.release(region),
  };
}
