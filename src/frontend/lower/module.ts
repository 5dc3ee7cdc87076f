// Lowers a checked translation unit to a module: its externally visible variables, the functions that `roots` selects,
// and everything that they reference.

import type { Func, Kernel, Module, Variable } from "../../ir/core/module.ts";
import { signatureOf } from "../sema/kernels.ts";
import type { Sema } from "../sema/sema.ts";
import { type LoweringContext, UnitLowering } from "./unit.ts";

/** The functions to start from: the kernels, or all that another unit could call. */
export type Roots = "kernels" | "linked";

export function lowerModule(sema: Sema, context: LoweringContext, roots: Roots = "linked"): Module {
  const unit = new UnitLowering(context);
  const functions = new Set<Func>();
  const variables = new Set<Variable>();
  const kernels: Kernel[] = [];
  const weakNames = new Set(sema.weakNames);
  for (const symbol of sema.linked.values()) {
    if (symbol.kind !== "variable" || !symbol.data) continue;
    variables.add(unit.variableFor(symbol));
    // Each unit uses a sampler's own value, so a header may define one for several units.
    if (symbol.isWeak || symbol.type.kind === "sampler") weakNames.add(symbol.name);
  }
  for (const symbol of sema.functions) {
    if (!symbol.definition || unit.linkageOf(symbol) !== "linked") continue;
    if (roots === "kernels" && !symbol.isKernel) continue;
    const fn = unit.functionFor(symbol);
    functions.add(fn);
    if (symbol.isWeak) weakNames.add(fn.name);
    if (symbol.isKernel) kernels.push({ fn, signature: signatureOf(symbol) });
  }
  unit.finish();
  addReferenced(functions, variables);
  return { functions: [...functions], variables: [...variables], kernels, weakNames };
}

/** Computes the transitive closure. A set's iterator also visits the entries added during iteration. */
export function addReferenced(functions: Set<Func>, variables: Set<Variable>): void {
  for (const fn of functions) {
    for (const block of fn.blocks) {
      for (const inst of block.insts) {
        if (inst.op === "call") functions.add(inst.attr);
        else if (inst.op === "address" && inst.attr.space !== "private") variables.add(inst.attr);
      }
    }
  }
  for (const variable of variables) {
    for (const { target } of variable.initializer?.relocations ?? []) variables.add(target);
  }
}
