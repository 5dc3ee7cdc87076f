// Puts a program's global and constant variables in device memory.

import { alignUp } from "../../ir/core/launch-block.ts";
import type { Module } from "../../ir/core/module.ts";
import type { PlacedVariables } from "../jit/jit.ts";
import type { CpuMemory } from "./cpu-memory.ts";
import { layOutVariables } from "./variable-layout.ts";

/** The initial values are put together in one typed array. */
const MAX_BYTES = 2 ** 32 - 1;

/** Undefined when there is no room. */
export function placeVariables(module: Module, memory: CpuMemory): PlacedVariables | undefined {
  const layout = layOutVariables(module);
  const allocation = layout.sizeBytes > MAX_BYTES ? undefined : memory.allocate(layout.sizeBytes + layout.alignBytes);
  if (!allocation) return undefined;
  const base = BigInt(alignUp(Number(allocation.address), layout.alignBytes));
  const bytes = new Uint8Array(layout.sizeBytes);
  layout.initialise(bytes, base);
  memory.write(base, bytes);
  return { address: base, offsetOf: layout.offsetOf, release: () => allocation.free() };
}
