// What a kernel and the functions that it calls use, as written.

import type { Func, Variable } from "../../ir/module.ts";

export interface KernelNeeds {
  readonly localMemoryBytes: number;
  readonly privateMemoryBytes: number;
  readonly prints: boolean;
}

export function findKernelNeeds(kernel: Func): KernelNeeds {
  const functions = new Set([kernel]);
  const locals = new Set<Variable>();
  let prints = false;
  for (const fn of functions) {
    for (const block of fn.blocks) {
      for (const inst of block.insts) {
        if (inst.op === "call") functions.add(inst.attr);
        else if (inst.op === "address" && inst.attr.space === "local") locals.add(inst.attr);
        else if (inst.op === "printfBuffer") prints = true;
      }
    }
  }
  const privates = [...functions].filter((fn) => fn.linkage !== "library").flatMap((fn) => fn.variables);
  return { localMemoryBytes: totalBytes([...locals]), privateMemoryBytes: totalBytes(privates), prints };
}

function totalBytes(variables: readonly Variable[]): number {
  return variables.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0);
}
