// Strength reduction of induction variables. The product of an induction variable and a loop invariant
// becomes a new induction variable, which costs one addition per iteration. So does a left shift of
// such a product.
// Needs: loop invariants hoisted.
// Gives: the new induction variables; `simplify` removes the dead products. Returns whether it made
// any.
// Keeps: machine form, and reducibility.

import { someInst } from "../../ir/analysis/cfg.ts";
import { canonicaliseLoops, type Loop, type LoopForest } from "../../ir/analysis/loops.ts";
import type { MarkMap } from "../../ir/core/mark-map.ts";
import { addParam, type Block, type Func, type Value } from "../../ir/core/module.ts";
import { applyForwarding } from "../../ir/core/rewrite.ts";
import { TUNING } from "../../target/tuning.ts";
import { Folder } from "../scalar/fold/folder.ts";

/** An affine recurrence: `first + step * iteration`. Both terms are computed in the preheader. */
interface Recurrence {
  readonly first: Value;
  readonly step: Value;
}

export function reduceStrength(fn: Func): boolean {
  if (!someInst(fn, ({ op }) => op === "mul")) return false;
  const forest = canonicaliseLoops(fn);
  const definedIn = forest.definitions();
  let changed = false;
  for (const loop of forest.loops) changed = reduceLoop(fn, loop, forest, definedIn) || changed;
  if (changed) applyForwarding(fn);
  return changed;
}

function reduceLoop(fn: Func, loop: Loop, forest: LoopForest, definedIn: MarkMap<Block>): boolean {
  const insts = loop.blocks.flatMap((block) => (forest.loopOf(block) === loop ? block.insts : []));
  if (!insts.some(({ op }) => op === "mul")) return false;
  const isInvariant = (value: Value): boolean => {
    const block = definedIn.get(value);
    return !block || !forest.contains(loop, block);
  };
  const [entry] = loop.entries;
  const [backEdge] = loop.backEdges;
  const preheader = new Folder(fn, entry.from);
  const latch = new Folder(fn, backEdge.from);
  const recurrences = findInductionVariables(loop, isInvariant);

  const { length: preheaderLength } = entry.from.insts;
  let products = 0;
  for (const inst of insts) {
    preheader.location = inst.location;
    const recurrence = deriveRecurrence(inst, recurrences, isInvariant, preheader);
    if (!recurrence) continue;
    recurrences.set(inst, recurrence);
    const isReduced =
      inst.op === "mul" ? products++ < TUNING.maxReducedProducts : inst.op === "shl" && inst.args[0].forward;
    if (!isReduced) continue;
    inst.forward = addParam(loop.header, inst.type);
    entry.edge.args.push(recurrence.first);
    backEdge.edge.args.push(latch.op("add", inst.forward, recurrence.step));
  }
  if (products === 0) entry.from.insts.length = preheaderLength;
  // The preheader may be in an enclosing loop, which is visited later and needs to know these definitions.
  for (const inst of entry.from.insts) definedIn.set(inst, entry.from);
  return products > 0;
}

export function findInductionVariables(
  { header, entries, backEdges }: Loop,
  isInvariant: (value: Value) => boolean,
): Map<Value, Recurrence> {
  const variables = new Map<Value, Recurrence>();
  header.params.forEach((param, index) => {
    const next = backEdges[0].edge.args[index];
    if (next.op !== "add" || !next.args.includes(param)) return;
    const step = next.args[next.args[0] === param ? 1 : 0];
    if (isInvariant(step)) variables.set(param, { first: entries[0].edge.args[index], step });
  });
  return variables;
}

function deriveRecurrence(
  inst: Value,
  recurrences: ReadonlyMap<Value, Recurrence>,
  isInvariant: (value: Value) => boolean,
  preheader: Folder,
): Recurrence | undefined {
  const { op, args } = inst;
  if (op !== "add" && op !== "sub" && op !== "mul" && op !== "shl") return undefined;
  const side = (op === "add" || op === "mul") && recurrences.has(args[1]) ? 1 : 0;
  const from = recurrences.get(args[side]);
  const other = args[1 - side];
  if (!from || !isInvariant(other)) return undefined;
  const step = op === "add" || op === "sub" ? from.step : preheader.op(op, from.step, other);
  return { first: preheader.op(op, from.first, other), step };
}
