// Replaces a counter's product with something that the loop does not change by a counter of its
// own, which takes an addition on each trip. A shift of such a product is absorbed as well.
// Needs: invariants hoisted.
// Gives: those counters, with the old products left for `simplify` to remove. It tells whether
// there are any.
// Keeps: machine form, and reducibility.

import { definingBlocks, someInst } from "../../ir/analysis/cfg.ts";
import { canonicaliseLoops, type Loop, type LoopForest } from "../../ir/analysis/loops.ts";
import { addParam, type Block, type Func, type Value } from "../../ir/core/module.ts";
import { applyForwarding } from "../../ir/core/rewrite.ts";
import { Folder } from "../scalar/fold/folder.ts";

/** Each takes a register for itself and one for its step. */
const MAX_PRODUCTS = 6;

/** A value that is `first + step * trips`. Both are computed before the loop. */
interface Progression {
  readonly first: Value;
  readonly step: Value;
}

export function reduceStrength(fn: Func): boolean {
  if (!someInst(fn, ({ op }) => op === "mul")) return false;
  const forest = canonicaliseLoops(fn);
  const homes = definingBlocks(fn);
  let changed = false;
  for (const loop of forest.loops) changed = reduceLoop(fn, loop, forest, homes) || changed;
  if (changed) applyForwarding(fn);
  return changed;
}

function reduceLoop(fn: Func, loop: Loop, forest: LoopForest, homes: Map<Value, Block>): boolean {
  const insts = loop.blocks.flatMap((block) => (forest.loopOf(block) === loop ? block.insts : []));
  if (!insts.some(({ op }) => op === "mul")) return false;
  const isInvariant = (value: Value): boolean => {
    const home = homes.get(value);
    return !home || !forest.contains(loop, home);
  };
  const [entry] = loop.entries;
  const [backEdge] = loop.backEdges;
  const before = new Folder(fn, entry.from);
  const latch = new Folder(fn, backEdge.from);
  const progressions = findCounters(loop, isInvariant);

  const { length: preheaderLength } = entry.from.insts;
  let products = 0;
  for (const inst of insts) {
    before.location = inst.location;
    const progression = extend(inst, progressions, isInvariant, before);
    if (!progression) continue;
    progressions.set(inst, progression);
    const isReduced = inst.op === "mul" ? products++ < MAX_PRODUCTS : inst.op === "shl" && inst.args[0].forward;
    if (!isReduced) continue;
    inst.forward = addParam(loop.header, inst.type);
    entry.edge.args.push(progression.first);
    backEdge.edge.args.push(latch.op("add", inst.forward, progression.step));
  }
  if (products === 0) entry.from.insts.length = preheaderLength;
  // What was emitted before this loop may belong to the loop around it, which comes later.
  for (const inst of entry.from.insts) homes.set(inst, entry.from);
  return products > 0;
}

function findCounters(
  { header, entries, backEdges }: Loop,
  isInvariant: (value: Value) => boolean,
): Map<Value, Progression> {
  const counters = new Map<Value, Progression>();
  header.params.forEach((param, index) => {
    const next = backEdges[0].edge.args[index];
    if (next.op !== "add" || !next.args.includes(param)) return;
    const step = next.args[next.args[0] === param ? 1 : 0];
    if (isInvariant(step)) counters.set(param, { first: entries[0].edge.args[index], step });
  });
  return counters;
}

function extend(
  inst: Value,
  progressions: ReadonlyMap<Value, Progression>,
  isInvariant: (value: Value) => boolean,
  before: Folder,
): Progression | undefined {
  const { op, args } = inst;
  if (op !== "add" && op !== "sub" && op !== "mul" && op !== "shl") return undefined;
  const side = (op === "add" || op === "mul") && progressions.has(args[1]) ? 1 : 0;
  const from = progressions.get(args[side]);
  const other = args[1 - side];
  if (!from || !isInvariant(other)) return undefined;
  const step = op === "add" || op === "sub" ? from.step : before.op(op, from.step, other);
  return { first: before.op(op, from.first, other), step };
}
