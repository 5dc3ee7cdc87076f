// Lays a program's global and constant variables out in one block, with their initial values.

import { alignUp, MAX_ALIGN_BYTES } from "../../ir/core/launch-block.ts";
import type { Module, Variable } from "../../ir/core/module.ts";
import { defined } from "../../support/assert.ts";

export interface VariableLayout {
  readonly sizeBytes: number;
  /** What the block's own address must be a multiple of. */
  readonly alignBytes: number;
  offsetOf(variable: Variable): number;
  /** Writes all of the block, which kernels will see at `base`. */
  initialise(bytes: Uint8Array, base: bigint): void;
}

export function layOutVariables(module: Module): VariableLayout {
  const offsets = new Map<Variable, number>();
  let sizeBytes = 0;
  let alignBytes = 1;
  for (const variable of module.variables.filter(({ space }) => space === "global" || space === "constant")) {
    // What a kernel writes is kept off the cache lines of what all threads read.
    const alignment = Math.max(variable.alignBytes, variable.space === "global" ? MAX_ALIGN_BYTES : 1);
    offsets.set(variable, alignUp(sizeBytes, alignment));
    sizeBytes = alignUp(sizeBytes, alignment) + alignUp(variable.sizeBytes, alignment);
    alignBytes = Math.max(alignBytes, alignment);
  }
  const offsetOf = (variable: Variable): number =>
    defined(offsets.get(variable), `the place of variable ${variable.name}`);
  const initialise = (bytes: Uint8Array, base: bigint): void => {
    const view = new DataView(bytes.fill(0).buffer, bytes.byteOffset, bytes.length);
    for (const [{ initializer }, offsetBytes] of offsets) {
      if (!initializer) continue;
      bytes.set(initializer.bytes, offsetBytes);
      for (const { target, addendBytes, offsetBytes: at } of initializer.relocations) {
        view.setBigUint64(offsetBytes + at, base + BigInt(offsetOf(target) + addendBytes), true);
      }
    }
  };
  return { sizeBytes, alignBytes, offsetOf, initialise };
}
