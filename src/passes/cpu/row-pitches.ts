// Finds how far apart neighbouring work-items' accesses are inside loops: a whole row, when each takes a row of
// a matrix. It runs before the gang is chosen, so it is only a guess, and decides nothing but speed.

import { reversePostorder } from "../../ir/cfg.ts";
import { LoopForest } from "../../ir/loops.ts";
import { type Func, integerValue, type Value } from "../../ir/module.ts";

/** In bytes, from one work-item to the next along x. None is 0. */
export function findRowPitches(fn: Func): number[] {
  const pitches: number[] = [];
  const loops = new LoopForest(fn);
  if (loops.loops.length === 0) return pitches;
  const steps = new Map<Value, number>();
  const stepOf = (value: Value): number => steps.get(value) ?? 0;
  for (const block of reversePostorder(fn)) {
    for (const inst of block.insts) {
      const step = stepAlongX(inst, stepOf);
      if (step !== 0) steps.set(inst, step);
      if ((inst.op !== "load" && inst.op !== "store") || !loops.loopOf(block)) continue;
      if (stepOf(inst.args[0]) !== 0) pitches.push(Math.abs(stepOf(inst.args[0])));
    }
    for (const { to, args } of block.terminator.edges) {
      for (const [index, arg] of args.entries()) if (stepOf(arg) !== 0) steps.set(to.params[index], stepOf(arg));
    }
  }
  return pitches;
}

/** From one work-item to the next. What is not known counts as 0. */
function stepAlongX(inst: Value, stepOf: (value: Value) => number): number {
  const [a, b] = inst.args;
  switch (inst.op) {
    case "workItem":
      return Number(inst.attr.dimension === 0 && (inst.attr.query === "globalId" || inst.attr.query === "localId"));
    case "sext":
    case "zext":
    case "trunc":
    case "bounded":
    case "spaceCast":
      return stepOf(a);
    case "add":
      return stepOf(a) + stepOf(b);
    case "sub":
      return stepOf(a) - stepOf(b);
    case "ptradd":
      return stepOf(a) + stepOf(b) * inst.attr.scaleBytes;
    case "mul":
      return stepOf(a) * Number(integerValue(b) ?? 0);
    case "shl":
      return b.op === "const" ? stepOf(a) * 2 ** Number(b.attr) : 0;
    default:
      return 0;
  }
}
