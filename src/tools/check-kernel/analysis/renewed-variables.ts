// Finds the private variables whose pointers need a generation. Such a variable begins a new lifetime at each
// iteration or call, and a pointer to it can be carried over from an earlier one, where scopes alone would pass it.

import type { Loop, LoopForest } from "../../../ir/analysis/loops.ts";
import type { Variable } from "../../../ir/core/module.ts";
import { PTR } from "../../../ir/core/types.ts";
import { hasLexicalLifetime, isOutOfScope } from "../../instrument/lifetimes.ts";
import type { KernelObject } from "./objects.ts";
import type { PointsToAnalysis } from "./points-to.ts";

export function findRenewedVariables(analysis: PointsToAnalysis, forest: LoopForest): Set<KernelObject> {
  const { blocks } = analysis.fn;
  const carried = new Set<KernelObject | undefined>(analysis.merged);
  for (const { params } of blocks)
    for (const param of params) if (param.type === PTR) carried.add(analysis.objectOf(param));

  const [declared, renewed, excluded] = [new Set<KernelObject>(), new Set<KernelObject>(), new Set<KernelObject>()];
  for (const block of blocks) {
    for (const inst of block.insts) {
      if (inst.op !== "declare" || !hasLexicalLifetime(inst.attr)) continue;
      const object = analysis.objects.ofVariable(inst.attr);
      if (!carried.has(object)) continue;
      const loop = forest.loopOf(block);
      if (loop && !leavesScope(loop, inst.attr)) excluded.add(object);
      if (loop || declared.has(object)) renewed.add(object);
      declared.add(object);
    }
  }
  return new Set([...renewed].filter((object) => !excluded.has(object)));
}

/** A `goto` can repeat a declaration without leaving its block, and the variable then lives on. */
function leavesScope({ backEdges }: Loop, variable: Variable): boolean {
  return backEdges.every(({ from }) => isOutOfScope(variable, from.terminator.location));
}
