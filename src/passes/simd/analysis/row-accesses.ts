// Stride analysis for the cost model: finds the accesses in loops whose addresses differ between neighbouring work-items,
// as when each takes a row of a matrix. It runs before the gang is chosen and ignores what it cannot follow, so it is an
// estimate that may affect only speed.

import { reversePostorder } from "../../../ir/analysis/cfg.ts";
import { type Loop, LoopForest } from "../../../ir/analysis/loops.ts";
import { type Func, integerValue, type Value } from "../../../ir/core/module.ts";
import { splitOffset } from "../../scalar/fold/memory-rules.ts";

export interface RowAccess {
  readonly inst: Value;
  readonly loop: Loop;
  /** The address's stride from one work-item to the next along x. It is above 0. */
  readonly pitchBytes: number;
  /** The address's stride from one iteration of the loop to the next. */
  readonly stepBytes: number;
}

/** The stride of each value. An unknown stride counts as 0. */
type Steps = Map<Value, number>;

export function findRowAccesses(fn: Func): RowAccess[] {
  const loops = new LoopForest(fn);
  const accesses: RowAccess[] = [];
  if (loops.loops.length === 0) return accesses;
  const [alongX, byIteration]: Steps[] = [new Map(), new Map()];
  for (const loop of loops.loops) if (loop.children.length === 0) noteCounters(loop, byIteration);
  for (const block of reversePostorder(fn)) {
    const loop = loops.loopOf(block);
    for (const inst of block.insts) {
      note(alongX, inst, isIdAlongX(inst) ? 1 : stepOf(inst, alongX));
      if (!loop) continue;
      note(byIteration, inst, stepOf(inst, byIteration));
      const pitch = inst.op === "load" || inst.op === "store" ? alongX.get(inst.args[0]) : undefined;
      if (pitch)
        accesses.push({ inst, loop, pitchBytes: Math.abs(pitch), stepBytes: byIteration.get(inst.args[0]) ?? 0 });
    }
    for (const { to, args } of block.terminator.edges) {
      for (const [index, arg] of args.entries()) note(alongX, to.params[index], alongX.get(arg) ?? 0);
    }
  }
  return accesses;
}

function note(steps: Steps, value: Value, step: number): void {
  if (step !== 0) steps.set(value, step);
}

function noteCounters({ header, backEdges }: Loop, steps: Steps): void {
  for (const [index, param] of header.params.entries()) {
    const { base, offsetBytes } = splitOffset(backEdges[0].edge.args[index]);
    if (base === param) note(steps, param, offsetBytes);
  }
}

function isIdAlongX(inst: Value): boolean {
  if (inst.op !== "workItem") return false;
  return inst.attr.dimension === 0 && (inst.attr.query === "globalId" || inst.attr.query === "localId");
}

function stepOf(inst: Value, steps: Steps): number {
  const [a, b] = [steps.get(inst.args[0]) ?? 0, steps.get(inst.args[1]) ?? 0];
  switch (inst.op) {
    case "sext":
    case "zext":
    case "trunc":
    case "bounded":
    case "spaceCast":
      return a;
    case "add":
      return a + b;
    case "sub":
      return a - b;
    case "ptradd":
      return a + b * inst.attr.scaleBytes;
    case "mul":
      return a * Number(integerValue(inst.args[1]) ?? 0);
    case "shl":
      return inst.args[1].op === "const" ? a * 2 ** Number(inst.args[1].attr) : 0;
    default:
      return 0;
  }
}
