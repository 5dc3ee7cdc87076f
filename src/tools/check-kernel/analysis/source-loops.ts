// Finds the loop statements around an instruction. These are larger than natural loops: code that leads only to a
// `break` or a `return` is outside the cycle, but inside the statement.

import type { Loop, LoopForest } from "../../../ir/analysis/loops.ts";
import type { Location, Scope } from "../../../ir/core/debug.ts";
import type { Value } from "../../../ir/core/module.ts";

/** Loops by their statement's scope, then by the call that they were inlined into. */
type Statements = Map<Scope, Map<Location | undefined, Loop>>;

export function findLoopsAround(forest: LoopForest, isWanted: (inst: Value) => boolean): Map<Value, Loop[]> {
  const statements = statementsOf(forest);
  const found = new Map<Value, Loop[]>();
  for (const block of forest.dominators.order) {
    for (const inst of block.insts.filter(isWanted)) {
      const loops = new Set<Loop>();
      for (let loop = forest.loopOf(block); loop; loop = loop.parent) loops.add(loop);
      for (let call = inst.location; call; call = call.inlinedAt) {
        for (let scope: Scope | undefined = call.scope; scope; scope = scope.parent) {
          const loop = statements.get(scope)?.get(call.inlinedAt);
          if (loop && forest.dominators.dominates(loop.header, block)) loops.add(loop);
        }
      }
      found.set(inst, [...loops]);
    }
  }
  return found;
}

function statementsOf({ loops }: LoopForest): Statements {
  const statements: Statements = new Map();
  for (const loop of loops) {
    for (const { from } of loop.backEdges) {
      const { location } = from.terminator;
      if (!location?.scope.isLoop) continue;
      statements.set(location.scope, (statements.get(location.scope) ?? new Map()).set(location.inlinedAt, loop));
    }
  }
  return statements;
}
