// Converts the gang's copies of a private array from an array of structures to a structure of arrays. A subscript that is
// the same in every lane then accesses one contiguous vector. That is possible if the array's address goes only through
// `ptradd` to aligned loads and stores of one size.
// Needs: a kernel body whose variables have not been placed.
// Gives: `interleavedBytes` on those variables, and the scale of their `ptradd`s multiplied by the gang's size.

import { forEachOperandList, reversePostorder } from "../../ir/analysis/cfg.ts";
import type { Func, Inst, Value, Variable } from "../../ir/core/module.ts";
import { sizeBytes } from "../../ir/core/types.ts";
import { kernelBodyOf } from "../../ir/workgroup/kernel-body.ts";

export function interleavePrivateArrays(fn: Func): void {
  const gangItems = kernelBodyOf(fn).tiling.items;
  const elementBytes = new Map<Variable, number>();
  const owners = new Map<Value, Variable>();
  const steps: Inst<"ptradd">[] = [];
  const refused = new Set<Variable | undefined>();
  const refuse = (operands: readonly Value[]): void => {
    for (const operand of operands) refused.add(owners.get(operand));
  };

  for (const block of reversePostorder(fn)) {
    for (const inst of block.insts) {
      const owner = owners.get(inst.args[0]);
      if (inst.op === "address" && inst.attr.space === "private") {
        owners.set(inst, inst.attr);
      } else if (owner && (inst.op === "ptradd" || inst.op === "spaceCast")) {
        owners.set(inst, owner);
        if (inst.op === "ptradd") steps.push(inst);
      } else if (owner && (inst.op === "load" || inst.op === "store")) {
        const size = sizeBytes(inst.op === "load" ? inst.type : inst.args[1].type);
        const aligned = inst.attr.alignBytes >= size && owner.alignBytes >= size;
        if (!aligned || (elementBytes.get(owner) ?? size) !== size) refused.add(owner);
        elementBytes.set(owner, size);
        refuse(inst.args.slice(1));
      } else {
        refuse(inst.args);
      }
    }
    forEachOperandList({ ...block, insts: [] }, refuse);
  }

  for (const variable of refused) if (variable) elementBytes.delete(variable);
  for (const step of steps) {
    const owner = owners.get(step);
    if (owner && elementBytes.has(owner)) step.attr = { ...step.attr, scaleBytes: step.attr.scaleBytes * gangItems };
  }
  for (const [variable, bytes] of elementBytes) variable.interleavedBytes = bytes;
}
