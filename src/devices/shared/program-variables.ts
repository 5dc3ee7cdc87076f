// Puts a program's global and constant variables in device memory.

import { alignUp } from "../../ir/core/launch-block.ts";
import type { Module } from "../../ir/core/module.ts";
import type { PlacedVariables } from "../jit/jit.ts";
import type { WasmMemory } from "../wasm/wasm-memory.ts";
import { layOutVariables } from "./variable-layout.ts";

/** Undefined when there is no room. */
export function placeVariables(module: Module, memory: WasmMemory): PlacedVariables | undefined {
  const layout = layOutVariables(module);
  const region = memory.take(layout.sizeBytes + layout.alignBytes);
  if (!region) return undefined;
  const start = alignUp(region.offsetBytes, layout.alignBytes);
  layout.initialise(memory.bytes(start, layout.sizeBytes), memory.addressOf(start));
  return {
    address: memory.addressOf(start),
    offsetOf: layout.offsetOf,
    release: () => memory.release(region),
  };
}
