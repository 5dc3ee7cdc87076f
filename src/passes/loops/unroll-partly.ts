// Runtime unrolling of counted inner loops. An unrolled loop, with no exit tests between its copies of
// the body, runs while at least `factor` iterations remain. The original loop follows it as the
// remainder loop.
// Needs: simplified, scalar code.
// Gives: the unrolled loops. Returns whether there are any; if so, simplify afterwards.
// Keeps: reducibility, and any loop that contains a barrier, a sub-group operation or a call.

import { closeLoops, type Loop, type LoopForest } from "../../ir/analysis/loops.ts";
import { Builder } from "../../ir/core/builder.ts";
import { cloneBlocks } from "../../ir/core/clone.ts";
import { type Block, constant, type Func, integerValue, type Value } from "../../ir/core/module.ts";
import { defined } from "../../support/assert.ts";

/** A loop that continues while `counter + offset < bound`, where `counter` indexes the header's parameters. */
interface CountedLoop {
  readonly exiting: Block;
  readonly continueEdge: number;
  readonly counter: number;
  /** The same in every iteration. */
  readonly step: Value;
  readonly offset: bigint;
  readonly bound: Value;
  readonly less: "slt" | "ult";
}

const MAX_STEP = 1n << 24n;

/** `factorFor` chooses the unroll factor, from the loop body's instructions and any `#pragma unroll` factor. */
export function unrollPartly(fn: Func, factorFor: (body: readonly Value[], requested?: number) => number): boolean {
  const forest = closeLoops(fn);
  let changed = false;
  for (const loop of forest.loops) {
    const body = loop.children.length > 0 ? [] : loop.blocks.flatMap((block) => block.insts);
    if (body.length === 0 || body.some(({ op }) => op === "barrier" || op === "call" || op.startsWith("subGroup")))
      continue;
    const { unroll } = loop.header;
    const factor = unroll === 1 ? 1 : factorFor(body, typeof unroll === "number" ? Math.min(unroll, 32) : undefined);
    const counted = factor > 1 ? matchCountedLoop(loop, forest, new Set(body)) : undefined;
    if (!counted) continue;
    addUnrolledLoop(fn, loop, counted, factor);
    changed = true;
  }
  return changed;
}

function matchCountedLoop(loop: Loop, forest: LoopForest, inside: ReadonlySet<Value>): CountedLoop | undefined {
  const { header } = loop;
  const [{ from: latch, edge: back }] = loop.backEdges;
  const plus = (value: Value): [Value, bigint | undefined] =>
    value.op === "add" ? [value.args[0], integerValue(value.args[1])] : [value, 0n];
  const isInvariant = (value: Value): boolean =>
    !inside.has(value) && !loop.blocks.some(({ params }) => params.includes(value));
  for (const { from: exiting, edge: exit } of forest.exits(loop)) {
    const { kind, args, edges } = exiting.terminator;
    if (kind !== "branch" || !forest.dominators.dominates(exiting, latch)) continue;
    const [test] = args;
    const continueEdge = 1 - edges.indexOf(exit);
    // Exiting on `bound <= i` is continuing on `i < bound`. A loop that also continues on equality is treated as
    // strict, which only leaves one more iteration to the remainder loop.
    const [tested, bound] = continueEdge === 0 ? test.args : test.args.toReversed();
    if (!["slt", "sle", "ult", "ule"].includes(test.op) || !isInvariant(bound)) continue;
    const [param, offset] = plus(tested);
    const counter = header.params.indexOf(param);
    const next = counter < 0 ? undefined : back.args[counter];
    const step = next?.op === "add" && next.args.includes(param) ? next.args.find(isInvariant) : undefined;
    if (offset === undefined || !step || !suitsStep(integerValue(step))) continue;
    if (param.type.bits >= 32)
      return { exiting, continueEdge, counter, step, offset, bound, less: test.op[0] === "s" ? "slt" : "ult" };
  }
  return undefined;
}

/** A step that is not a constant, as in a grid-stride loop, is tested at run time. */
function suitsStep(step: bigint | undefined): boolean {
  return step === undefined || (step > 0n && step <= MAX_STEP);
}

function addUnrolledLoop(fn: Func, loop: Loop, counted: CountedLoop, factor: number): void {
  const { header } = loop;
  const { exiting, continueEdge, counter, step, offset, bound, less } = counted;
  const build = new Builder(fn, header);
  const start = build.newBlock(header.params.map((param) => param.type));
  loop.entries[0].edge.to = start;
  build.block = start;
  const next = build.op("add", start.params[counter], constant(bound.type, offset));
  const remaining = build.op("sub", bound, next);
  const continues = build.op(less, next, bound);
  const fixedStep = integerValue(step);
  // Dividing what remains cannot overflow, as multiplying an unknown step could.
  const stepsFit =
    fixedStep === undefined
      ? build.op("ule", step, build.op("udiv", remaining, factor))
      : build.op("ult", constant(bound.type, BigInt(factor - 1) * fixedStep), remaining);
  const hasEnoughLeft = build.op("and", continues, stepsFit);
  build.branch(hasEnoughLeft, { to: header, args: [...start.params] }, { to: header, args: [...start.params] });

  let [entry] = start.terminator.edges;
  for (let iteration = 0; iteration < factor; iteration++) {
    const copies = cloneBlocks(loop.blocks);
    for (const copy of copies.values()) fn.blocks.push(copy);
    entry.to = defined(copies.get(header));
    build.block = defined(copies.get(exiting));
    const { to, args } = build.block.terminator.edges[continueEdge];
    build.jump(to, args);
    [entry] = defined(copies.get(loop.backEdges[0].from)).terminator.edges;
  }
  entry.to = start;
  start.unroll = 1;
  header.unroll = 1;
}
