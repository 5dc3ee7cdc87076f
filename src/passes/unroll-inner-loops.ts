// Unrolls small counted loops a few times. A new loop runs several trips for each test while that
// many are sure to remain, and the original loop then runs the rest.
// Needs: simplified code, with invariants hoisted.
// Gives: such pairs of loops, marked so that neither is unrolled again. It tells whether there are any.
// Keeps: machine form, reducibility, and any loop with a barrier or a call in it.

import { defined } from "../diagnostics/assert.ts";
import { definingBlocks } from "../ir/cfg.ts";
import { cloneBlocks } from "../ir/clone.ts";
import { canonicaliseLoops, type Loop, type LoopForest } from "../ir/loops.ts";
import { type Block, createTerminator, type Func, type Value } from "../ir/module.ts";
import { OPS } from "../ir/ops.ts";
import { Folder } from "./fold/folder.ts";
import { constantOperand } from "./fold/patterns.ts";

const MAX_FACTOR = 8;
const MAX_STEP = 1n << 20n;

/** `counter < end`, where the counter is a parameter of the header and rises by `step`. */
interface Count {
  readonly test: "slt" | "ult";
  readonly index: number;
  readonly end: Value;
  readonly step: bigint;
}

/** `budget` is the most instructions that an unrolled body should have, unless a pragma asks for more. */
export function unrollInnerLoops(fn: Func, budget: number): boolean {
  const forest = canonicaliseLoops(fn);
  const homes = definingBlocks(fn);
  const plans = forest.loops.flatMap((loop) => {
    const factor = loop.children.length === 0 ? chooseFactor(loop, budget) : 1;
    const count = factor > 1 ? countOf(loop, forest, homes) : undefined;
    return count ? { loop, count, factor } : [];
  });
  for (const { loop, count, factor } of plans) unroll(fn, loop, count, factor);
  return plans.length > 0;
}

function chooseFactor({ header, blocks }: Loop, budget: number): number {
  const insts = blocks.flatMap((block) => block.insts);
  if (insts.some(({ op }) => op === "barrier" || op === "subGroupBarrier" || op === "call")) return 1;
  const size = insts.length + blocks.length;
  if (typeof header.unroll === "number") return size <= 4 * budget ? Math.min(header.unroll, MAX_FACTOR) : 1;
  return Math.min(2 ** Math.floor(Math.log2(budget / size)), MAX_FACTOR);
}

function countOf(loop: Loop, forest: LoopForest, homes: ReadonlyMap<Value, Block>): Count | undefined {
  const { params, insts, terminator } = loop.header;
  const exits = forest.exits(loop);
  if (terminator.kind !== "branch" || exits.length !== 1 || exits[0].edge !== terminator.edges[1]) return undefined;
  if (!insts.every(({ op }) => OPS[op].effect === "pure")) return undefined;

  const { op: test, args } = terminator.args[0];
  if (test !== "slt" && test !== "ult") return undefined;
  const [counter, end] = args;
  const index = params.indexOf(counter);
  const home = homes.get(end);
  if (index < 0 || counter.type.bits < 32 || (home && forest.contains(loop, home))) return undefined;
  const next = loop.backEdges[0].edge.args[index];
  const step = constantOperand(next, "add");
  if (step === undefined || step <= 0n || step > MAX_STEP || next.args[0] !== counter) return undefined;
  return { test, index, end, step };
}

function unroll(fn: Func, { header, blocks, entries, backEdges }: Loop, count: Count, factor: number): void {
  const build = new Folder(fn, entries[0].from);
  build.location = header.terminator.location;
  // The end is first raised to where taking the lead from it cannot wrap.
  const lead = BigInt(factor - 1) * count.step;
  const least = count.test === "slt" ? -(1n << BigInt(count.end.type.bits - 1)) : 0n;
  const earlyEnd = build.op("sub", build.op(count.test === "slt" ? "smax" : "umax", count.end, least + lead), lead);

  const main = build.newBlock(header.params.map((param) => param.type));
  const intoBody = { to: header, args: [...main.params] };
  entries[0].edge.to = main;
  build.block = main;
  build.branch(build.op(count.test, main.params[count.index], earlyEnd), intoBody, {
    to: header,
    args: [...main.params],
  });

  let edge = intoBody;
  for (let trip = 0; trip < factor; trip++) {
    const copies = cloneBlocks(blocks, new Map());
    fn.blocks.push(...copies.values());
    const top = defined(copies.get(header));
    top.terminator = createTerminator("jump", [], [top.terminator.edges[0]], top.terminator.location);
    top.unroll = undefined;
    edge.to = top;
    [edge] = defined(copies.get(backEdges[0].from)).terminator.edges;
  }
  edge.to = main;
  main.unroll = 1;
  header.unroll = 1;
}
