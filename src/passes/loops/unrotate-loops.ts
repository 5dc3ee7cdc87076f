// The inverse of loop rotation and of linear function test replacement, for the counted loops in LLVM's output:
//
//   if (start < bound) { i = start; do { ... } while (++i != bound); }   becomes   for (i = start; i < bound; i++) { ... }
//
// The ranges of induction variables and the trip counts are found only from a comparison in the header. Moving the test
// there adds a test of the first iteration, so a dominating branch or the value ranges must show that it passes.
// Needs: simplified, scalar code.
// Gives: those loops tested at the top. Returns whether there are any; if so, simplify afterwards.
// Keeps: reducibility.

import { type IncomingEdge, predecessors, removeUnreachable } from "../../ir/analysis/cfg.ts";
import { canonicaliseLoops, closeLoops, type Loop, type LoopForest } from "../../ir/analysis/loops.ts";
import { Builder } from "../../ir/core/builder.ts";
import {
  type Block,
  constant,
  type Edge,
  type Func,
  integerValue,
  sameValue,
  undef,
  type Value,
} from "../../ir/core/module.ts";
import type { PlainOp } from "../../ir/core/ops.ts";
import { type Comparison, invertComparison } from "../scalar/fold/comparison-rules.ts";
import { constantOperand, isExtension, isZero } from "../scalar/fold/patterns.ts";
import { type Range, Ranges } from "../scalar/fold/ranges.ts";

/** How many of a loop's dominators are searched for its guard. */
const MAX_GUARD_DISTANCE = 32;

/** A loop whose block `exiting` leaves by `exit` unless the next value of a header's parameter is less than `bound`. */
interface RotatedLoop {
  readonly loop: Loop;
  readonly exiting: Block;
  readonly exit: Edge;
  /** The header's arguments for the next iteration. */
  readonly nextValues: readonly Value[];
  /** The exit's arguments that are defined in the loop. */
  readonly liveOut: ReadonlySet<Value>;
  readonly counter: number;
  readonly less: PlainOp;
  readonly bound: Value;
}

export function unrotateLoops(fn: Func): boolean {
  const forest = canonicaliseLoops(fn);
  if (forest.loops.length === 0 || findRotatedLoops(fn, forest).length === 0) return false;
  for (const loop of findRotatedLoops(fn, closeLoops(fn, forest))) moveTestToTop(fn, loop);
  removeUnreachable(fn);
  return true;
}

function findRotatedLoops(fn: Func, forest: LoopForest): RotatedLoop[] {
  const incoming = predecessors(fn);
  const definedIn = forest.definitions();
  const ranges = new Ranges();
  return forest.loops.flatMap((loop) => {
    const isInside = (value: Value): boolean => {
      const block = definedIn.get(value);
      return block !== undefined && forest.contains(loop, block);
    };
    const [{ from: latch, edge: back }] = loop.backEdges;
    const [toLatch, ...others] = incoming.get(latch) ?? [];
    if (others.length > 0 || latch.insts.length > 0) return [];
    const exiting = toLatch.from;
    const test = conditionOf(toLatch);
    const exit = exiting.terminator.edges.find((edge) => !forest.contains(loop, edge.to));
    if (!test || !exit || forest.loopOf(exiting) !== loop || isInside(test.right)) return [];

    // The latch's parameters, if it has any, only pass on the branch's arguments.
    const nextValues = back.args.map((arg) => toLatch.edge.args[latch.params.indexOf(arg)] ?? arg);
    const { params } = loop.header;
    const counter = nextValues.findIndex(
      (next, i) => next.op === "add" && next.args[0] === params[i] && (test.left === next || test.left === params[i]),
    );
    if (counter < 0) return [];
    const start = loop.entries[0].edge.args[counter];
    const step = constantOperand(nextValues[counter], "add");
    const bound = test.left === params[counter] ? boundAfterStep(test, ranges.of(start), step) : test.right;
    const orders = bound ? provenOrders(start, bound, guardsOf(loop, forest, incoming), ranges) : [];
    // A counter that starts below the bound and steps by one meets the bound before it can pass it.
    const less = orders.find((op) => op === test.op || (test.op === "ne" && step === 1n));
    const liveOut = new Set(exit.args.filter(isInside));
    return bound && less ? [{ loop, exiting, exit, nextValues, liveOut, counter, less, bound }] : [];
  });
}

function moveTestToTop(fn: Func, rotated: RotatedLoop): void {
  const { loop, exiting, exit, nextValues, liveOut, counter, less, bound } = rotated;
  const [{ edge: entry }] = loop.entries;
  // What the exit passes on reaches the new header through further parameters.
  const extra = [...liveOut].filter((value) => !nextValues.includes(value));
  const carried = [...nextValues, ...extra];
  const build = new Builder(fn, exiting);
  const header = build.newBlock(carried.map(({ type }) => type));
  build.location = exiting.terminator.location;
  build.jump(header, carried);
  entry.to = header;
  entry.args.push(...extra.map(({ type }) => undef(type)));
  header.unroll = loop.header.unroll;
  loop.header.unroll = undefined;
  exit.args = exit.args.map((arg) => (liveOut.has(arg) ? header.params[carried.indexOf(arg)] : arg));
  build.block = header;
  const body = { to: loop.header, args: header.params.slice(0, nextValues.length) };
  build.branch(build.op(less, header.params[counter], bound), body, exit);
}

/** LLVM folds `i + step < c` to `i < c - step`. Returns `c`, if the counter cannot wrap. */
function boundAfterStep({ op, right }: Comparison, start: Range, step = 0n): Value | undefined {
  const limit = integerValue(right);
  if (op === "ne" || limit === undefined || limit < 0n || step <= 0n || start.min < 0) return undefined;
  const greatest = Math.max(start.max, Number(limit + step)) + Number(step);
  return greatest < 2 ** (right.type.bits - 1) ? constant(right.type, limit + step) : undefined;
}

/** The comparison that holds when an edge is taken, if its branch tests one. */
function conditionOf({ from: { terminator }, edge }: IncomingEdge): Comparison | undefined {
  const inverse = terminator.kind === "branch" ? invertComparison(terminator.args[0]) : undefined;
  if (!inverse || edge === terminator.edges[1]) return inverse;
  const [{ op, args }] = terminator.args;
  return { op: op as PlainOp, left: args[0], right: args[1] };
}

/** The comparisons that hold whenever a loop is entered. */
function guardsOf(loop: Loop, forest: LoopForest, incoming: ReadonlyMap<Block, IncomingEdge[]>): Comparison[] {
  const guards: Comparison[] = [];
  let block: Block | undefined = loop.entries[0].from;
  for (let distance = 0; block && distance < MAX_GUARD_DISTANCE; distance++) {
    const edges = incoming.get(block);
    const guard = edges?.length === 1 ? conditionOf(edges[0]) : undefined;
    if (guard?.op === "ne" && isZero(guard.right)) guards.push({ op: "ult", left: guard.right, right: guard.left });
    else if (guard?.op === "sle" && integerValue(guard.left) === 1n) {
      guards.push({ op: "slt", left: constant(guard.left.type, 0), right: guard.right });
    } else if (guard) guards.push(guard);
    block = forest.dominators.parent(block);
  }
  return guards;
}

/** The orders, signed or unsigned, in which `start` is known to be less than `bound`. */
function provenOrders(start: Value, bound: Value, guards: readonly Comparison[], ranges: Ranges): PlainOp[] {
  const first = ranges.of(start);
  if (first.max < ranges.of(bound).min) return first.min >= 0 ? ["slt", "ult"] : ["slt"];
  return guards.flatMap(({ op, left, right }): PlainOp[] => {
    if (op !== "slt" && op !== "ult") return [];
    const arePositive = op === "slt" && ranges.isNonNegative(left);
    const isSame = (wide: Value, narrow: Value): boolean => {
      if (wide.op === "const" && ranges.isNonNegative(narrow)) return integerValue(wide) === integerValue(narrow);
      const keepsOrder = arePositive ? isExtension(wide) : wide.op === (op === "slt" ? "sext" : "zext");
      return sameValue(wide, narrow) || (keepsOrder && wide.args[0] === narrow);
    };
    if (!isSame(start, left) || !isSame(bound, right)) return [];
    return arePositive ? ["slt", "ult"] : [op];
  });
}
