// The value range of an induction variable that the loop's header compares with a limit, and that
// every iteration steps towards that limit without wrapping.

import type { IncomingEdge } from "../../../ir/analysis/cfg.ts";
import type { DominatorTree } from "../../../ir/analysis/dominators.ts";
import type { Block } from "../../../ir/core/module.ts";
import { resolve } from "../../../ir/core/rewrite.ts";
import { type Ranges, wrapping } from "../fold/ranges.ts";

/** Whether every path from the header to a back edge starts with the header's true edge. */
export function loopsOnlyIfTrue(
  header: Block,
  backEdges: readonly IncomingEdge[],
  entryCounts: ReadonlyMap<Block, number>,
  tree: DominatorTree,
): boolean {
  if (header.terminator.kind !== "branch") return false;
  const body = header.terminator.edges[0].to;
  if (body === header) return backEdges.length === 1;
  if (entryCounts.get(body) !== 1 || tree.parent(body) !== header) return false;
  return backEdges.every(({ from }) => tree.dominates(body, from));
}

export function assumeInductionRange(
  header: Block,
  entry: IncomingEdge,
  backEdges: readonly IncomingEdge[],
  ranges: Ranges,
): void {
  const test = resolve(header.terminator.args[0]);
  const isSigned = test.op === "slt" || test.op === "sle";
  if (!isSigned && test.op !== "ult" && test.op !== "ule") return;

  const countsUp = header.params.includes(test.args[0]);
  const counter = test.args[countsUp ? 0 : 1];
  const index = header.params.indexOf(counter);
  if (index < 0 || !counter.type.isInteger || counter.type.bits === 1) return;
  const next = backEdges[0].edge.args[index];
  if (next.op !== "add" || next.args[0] !== counter) return;
  if (backEdges.some(({ edge }) => edge.args[index] !== next)) return;

  const first = ranges.of(entry.edge.args[index]);
  const step = ranges.of(resolve(next.args[1]));
  const limit = ranges.of(resolve(test.args[countsUp ? 1 : 0]));
  if (countsUp ? step.min < 0 : step.max > 0) return;
  const gap = test.op === "slt" || test.op === "ult" ? 1 : 0;
  const min = countsUp ? first.min : Math.min(first.min, limit.min + gap + step.min);
  const max = countsUp ? Math.max(first.max, limit.max - gap + step.max) : first.max;
  if (!isSigned && (min < 0 || limit.min < 0)) return;
  ranges.assume(counter, wrapping(counter.type, min, max, Math.min(first.lowZeros, step.lowZeros)));
}
