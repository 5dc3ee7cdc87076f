// Bounds the work of a checked kernel, so that a short launch need not wake a worker. The compiler's own estimate
// would be infinite, since the helpers have loops.

import { reversePostorder } from "../../../ir/analysis/cfg.ts";
import type { Value } from "../../../ir/core/module.ts";
import { OPS } from "../../../ir/core/ops.ts";
import { sizeBytes } from "../../../ir/core/types.ts";
import type { PointsToAnalysis } from "./points-to.ts";

/** In instructions. Each group sets up its state, and may have only one work-item. */
const WORK = { start: 200, operation: 4, perByte: 40, builtin: 2000 } as const;

/** Infinity if the kernel has a loop or local memory. */
export function boundWork({ fn, objects }: PointsToAnalysis): number {
  if (objects.all.some(({ space }) => space === "local")) return Number.POSITIVE_INFINITY;
  const order = reversePostorder(fn);
  const ahead = new Set(order);
  let work: number = WORK.start;
  for (const block of order) {
    ahead.delete(block);
    if (block.terminator.edges.some(({ to }) => !ahead.has(to))) return Number.POSITIVE_INFINITY;
    for (const inst of block.insts) work += workOf(inst);
  }
  return work;
}

function workOf(inst: Value): number {
  switch (inst.op) {
    case "load":
      return WORK.perByte * sizeBytes(inst.type);
    case "store":
      return WORK.perByte * sizeBytes(inst.args[1].type);
    case "copy":
    case "clear":
    case "declare":
      return WORK.perByte * inst.attr.sizeBytes;
    case "call":
      return inst.attr.role && inst.attr.role.kind !== "crossProduct" ? Number.POSITIVE_INFINITY : WORK.builtin;
    default:
      return OPS[inst.op].effect === "pure" ? WORK.operation : WORK.builtin;
  }
}
