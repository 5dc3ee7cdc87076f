// The memory and features that a kernel and its callees use, before optimisation.

import type { Func, Value, Variable } from "../../ir/core/module.ts";

export interface KernelNeeds {
  readonly localMemoryBytes: number;
  readonly privateMemoryBytes: number;
  readonly prints: boolean;
  /** It uses local or group ids or sizes, local variables, barriers or sub-groups. */
  readonly observesGroups: boolean;
  /** It uses local variables, barriers or sub-groups. */
  readonly cooperates: boolean;
  /** Unless it has local arguments, nothing that it does can depend on how its work-items are grouped. */
  readonly ignoresGroups: boolean;
}

export function findKernelNeeds(kernel: Func): KernelNeeds {
  const functions = new Set([kernel]);
  const locals = new Set<Variable>();
  let prints = false;
  let observesGroups = false;
  let cooperates = false;
  let usesAtomics = false;
  for (const fn of functions) {
    for (const block of fn.blocks) {
      for (const inst of block.insts) {
        cooperates ||= involvesOtherItems(inst);
        observesGroups ||= cooperates || queriesGroups(inst);
        usesAtomics ||= inst.op === "atomic";
        if (inst.op === "call") functions.add(inst.attr);
        else if (inst.op === "address" && inst.attr.space === "local") locals.add(inst.attr);
        else if (inst.op === "printfBuffer") prints = true;
      }
    }
  }
  const privates = [...functions].filter((fn) => fn.linkage !== "library").flatMap((fn) => fn.variables);
  return {
    localMemoryBytes: totalBytes([...locals]),
    privateMemoryBytes: totalBytes(privates),
    prints,
    observesGroups,
    cooperates,
    // Work-items that wait for each other through atomics may count on being in different groups.
    ignoresGroups: !observesGroups && !usesAtomics,
  };
}

function queriesGroups(inst: Value): boolean {
  const independent = ["globalId", "globalSize", "globalOffset", "workDim", "maxSubGroupSize"];
  return inst.op === "workItem" && !independent.includes(inst.attr.query);
}

function involvesOtherItems(inst: Value): boolean {
  switch (inst.op) {
    case "address":
      return inst.attr.space === "local";
    case "barrier":
    case "subGroupBarrier":
    case "subGroupShuffle":
    case "subGroupBallot":
      return true;
    default:
      return false;
  }
}

function totalBytes(variables: readonly Variable[]): number {
  return variables.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0);
}
