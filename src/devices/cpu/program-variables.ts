// Puts a program's global and constant variables in device memory, with their initial values.

import { defined } from "../../diagnostics/assert.ts";
import { alignUp, MAX_ALIGN_BYTES } from "../../ir/launch-block.ts";
import type { Module, Variable } from "../../ir/module.ts";
import type { CpuMemory } from "./cpu-memory.ts";

export interface ProgramVariables {
  addressOf(variable: Variable): bigint;
  release(): void;
}

/** Undefined when there is no room. */
export function placeVariables(module: Module, memory: CpuMemory): ProgramVariables | undefined {
  const variables = module.variables.filter(({ space }) => space === "global" || space === "constant");
  // What a kernel writes is kept off the cache lines of what all threads read.
  const alignmentOf = ({ space, alignBytes }: Variable): number =>
    space === "global" ? Math.max(alignBytes, MAX_ALIGN_BYTES) : alignBytes;
  const worstBytes = variables.reduce((sum, variable) => sum + variable.sizeBytes + 2 * alignmentOf(variable), 0);
  const region = memory.take(worstBytes);
  if (!region) return undefined;

  const offsets = new Map<Variable, number>();
  let end = region.offsetBytes;
  for (const variable of variables) {
    const start = alignUp(end, alignmentOf(variable));
    offsets.set(variable, start);
    end = start + alignUp(variable.sizeBytes, alignmentOf(variable));
  }
  const addressOf = (variable: Variable): bigint =>
    memory.addressOf(defined(offsets.get(variable), `the place of variable ${variable.name}`));

  memory.bytes(region.offsetBytes, region.sizeBytes).fill(0);
  for (const [{ initializer, sizeBytes }, offsetBytes] of offsets) {
    if (!initializer) continue;
    memory.bytes(offsetBytes, sizeBytes).set(initializer.bytes);
    for (const relocation of initializer.relocations) {
      const address = addressOf(relocation.target) + BigInt(relocation.addendBytes);
      memory.view.setBigUint64(offsetBytes + relocation.offsetBytes, address, true);
    }
  }
  return { addressOf, release: () => memory.release(region) };
}
