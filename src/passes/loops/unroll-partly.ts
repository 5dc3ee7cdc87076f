// Runs several trips of a counted inner loop at a time. A new loop in front does so, with no test
// between its trips, for as long as that many remain; the original loop then finishes.
// Needs: simplified, scalar code.
// Gives: those loops. It tells whether there are any; simplify afterwards.
// Keeps: reducibility, and any loop with a barrier or a call in it.

import { canonicaliseLoops, closeLoops, type Loop, type LoopForest } from "../../ir/analysis/loops.ts";
import { Builder } from "../../ir/core/builder.ts";
import { cloneBlocks } from "../../ir/core/clone.ts";
import { type Block, constant, type Func, integerValue, type Value } from "../../ir/core/module.ts";
import { defined } from "../../support/assert.ts";

/** The loop goes on while `counter + lead` is before `bound`. */
interface Counting {
  readonly tester: Block;
  readonly stayingEdge: number;
  readonly counter: number;
  readonly step: bigint;
  readonly lead: bigint;
  readonly bound: Value;
  readonly less: "slt" | "ult";
}

const MAX_STEP = 1n << 24n;

/** `factorFor` is given the instructions of one trip, and any pragma's factor. It says how many trips to run at a time. */
export function unrollPartly(fn: Func, factorFor: (trip: readonly Value[], asked?: number) => number): boolean {
  if (canonicaliseLoops(fn).loops.length === 0) return false;
  const forest = closeLoops(fn);
  let changed = false;
  for (const loop of forest.loops) {
    const trip = loop.children.length > 0 ? [] : loop.blocks.flatMap((block) => block.insts);
    if (trip.length === 0 || trip.some(({ op }) => op === "barrier" || op === "call" || op.startsWith("subGroup")))
      continue;
    const { unroll } = loop.header;
    const factor = unroll === 1 ? 1 : factorFor(trip, typeof unroll === "number" ? Math.min(unroll, 32) : undefined);
    const counting = factor > 1 ? findCounting(loop, forest, new Set(trip)) : undefined;
    if (!counting) continue;
    addWideLoop(fn, loop, counting, factor);
    changed = true;
  }
  return changed;
}

function findCounting(loop: Loop, forest: LoopForest, inside: ReadonlySet<Value>): Counting | undefined {
  const { header } = loop;
  const [{ from: latch, edge: back }] = loop.backEdges;
  const plus = (value: Value): [Value, bigint | undefined] =>
    value.op === "add" ? [value.args[0], integerValue(value.args[1])] : [value, 0n];
  for (const { from: tester, edge: exit } of forest.exits(loop)) {
    const { kind, args, edges } = tester.terminator;
    if (kind !== "branch" || !forest.dominators.dominates(tester, latch)) continue;
    const [test] = args;
    const stayingEdge = 1 - edges.indexOf(exit);
    // Leaving on `bound <= i` is staying on `i < bound`. Either test that allows equality stays at least as long.
    const [tested, bound] = stayingEdge === 0 ? test.args : test.args.toReversed();
    if (
      !["slt", "sle", "ult", "ule"].includes(test.op) ||
      inside.has(bound) ||
      loop.blocks.some(({ params }) => params.includes(bound))
    )
      continue;
    const [param, lead] = plus(tested);
    const counter = header.params.indexOf(param);
    const [stepped, step] = counter < 0 ? [] : plus(back.args[counter]);
    if (stepped !== param || lead === undefined || step === undefined || step <= 0n || step > MAX_STEP) continue;
    if (param.type.bits >= 32)
      return { tester, stayingEdge, counter, step, lead, bound, less: test.op[0] === "s" ? "slt" : "ult" };
  }
  return undefined;
}

function addWideLoop(fn: Func, loop: Loop, counting: Counting, factor: number): void {
  const { header } = loop;
  const { tester, stayingEdge, counter, step, lead, bound, less } = counting;
  const build = new Builder(fn, header);
  const start = build.newBlock(header.params.map((param) => param.type));
  loop.entries[0].edge.to = start;
  build.block = start;
  const next = build.op("add", start.params[counter], constant(bound.type, lead));
  const gap = build.op("sub", bound, next);
  const isRoomy = build.op(
    "and",
    build.op(less, next, bound),
    build.op("ult", constant(bound.type, BigInt(factor - 1) * step), gap),
  );
  build.branch(isRoomy, { to: header, args: [...start.params] }, { to: header, args: [...start.params] });

  let [entry] = start.terminator.edges;
  for (let trip = 0; trip < factor; trip++) {
    const copies = cloneBlocks(loop.blocks);
    for (const copy of copies.values()) fn.blocks.push(copy);
    entry.to = defined(copies.get(header));
    build.block = defined(copies.get(tester));
    const { to, args } = build.block.terminator.edges[stayingEdge];
    build.jump(to, args);
    [entry] = defined(copies.get(loop.backEdges[0].from)).terminator.edges;
  }
  entry.to = start;
  start.unroll = 1;
  header.unroll = 1;
}
