// Counts a loop's trips by running the part of it that decides an exit, if constants decide that
// part. So a counter may step, shift or multiply, and be tested anywhere on the way round. One that
// starts from a local id and steps up to a constant is run from the least that it can start from.

import type { Loop, LoopForest } from "../../ir/analysis/loops.ts";
import { integerValue, normaliseConstant, type Value } from "../../ir/core/module.ts";
import { type Constant, OPS } from "../../ir/core/ops.ts";
import { evaluate } from "../scalar/fold/evaluate.ts";
import { constantOperand } from "../scalar/fold/patterns.ts";
import type { Ranges } from "../scalar/fold/ranges.ts";

const MAX_SLICE = 24;

export interface ExitTest {
  readonly condition: Value;
  readonly exitsIf: boolean;
}

/** The branches out of a canonical loop that every trip comes to. */
export function exitTests(loop: Loop, forest: LoopForest): ExitTest[] {
  const latch = loop.backEdges[0].from;
  const tests: ExitTest[] = [];
  for (const block of loop.blocks) {
    const { kind, args, edges } = block.terminator;
    if (kind !== "branch" || forest.loopOf(block) !== loop || !forest.dominators.dominates(block, latch)) continue;
    const exit = edges.findIndex((edge) => !forest.contains(loop, edge.to));
    if (exit >= 0) tests.push({ condition: args[0], exitsIf: exit === 0 });
  }
  return tests;
}

/** The most times that the back edge is taken, if that is known and at most `limit`. */
export function maxTrips(loop: Loop, forest: LoopForest, ranges: Ranges, limit: number): number | undefined {
  let least: number | undefined;
  for (const test of exitTests(loop, forest)) {
    const trips = simulate(loop, test, least ?? limit) ?? tripsFromRange(loop, test, ranges);
    if (trips !== undefined && trips <= (least ?? limit)) least = trips;
  }
  return least;
}

function tripsFromRange({ header, entries, backEdges }: Loop, test: ExitTest, ranges: Ranges): number | undefined {
  const { op, args } = test.condition;
  if (test.exitsIf || (op !== "slt" && op !== "ult")) return undefined;
  const index = header.params.indexOf(args[0]);
  const end = integerValue(args[1]);
  if (index < 0 || end === undefined || end < 0n) return undefined;
  const next = backEdges[0].edge.args[index];
  const step = Number(constantOperand(next, "add") ?? 0);
  const first = ranges.of(entries[0].edge.args[index]);
  if (step <= 0 || next.args[0] !== args[0] || first.min < 0) return undefined;
  // Where the counts differ by more than one, most copies would be skipped most of the time.
  if (first.max - first.min > step || first.max + Number(end) + step >= 2 ** (args[0].type.bits - 1)) return undefined;
  return Math.max(Math.ceil((Number(end) - first.min) / step), 0);
}

function simulate(loop: Loop, test: ExitTest, limit: number): number | undefined {
  const slice = sliceFor(test.condition, loop);
  if (!slice) return undefined;
  const { params } = loop.header;
  const counters = slice.filter((value) => value.op === "param");
  const values = new Map<Value, Constant | undefined>();
  const current = (value: Value): Constant | undefined => (value.op === "const" ? value.attr : values.get(value));

  let edge = loop.entries[0].edge;
  for (let trips = 0; trips <= limit; trips++) {
    const passed = counters.map((counter) => current(edge.args[params.indexOf(counter)]));
    for (const [index, counter] of counters.entries()) values.set(counter, passed[index]);
    for (const inst of slice) {
      if (inst.op === "param") continue;
      const args = inst.args.map(current);
      if (!args.every((arg) => arg !== undefined)) return undefined;
      const result = evaluate(inst.op, inst.type, inst.args[0].type, args);
      values.set(inst, result === undefined ? undefined : normaliseConstant(inst.type, result));
    }
    if (current(test.condition) === (test.exitsIf ? 1n : 0n)) return trips;
    edge = loop.backEdges[0].edge;
  }
  return undefined;
}

/** All that a value depends on from trip to trip, operands first, if it starts from constants. */
function sliceFor(condition: Value, { header, entries, backEdges }: Loop): Value[] | undefined {
  const slice: Value[] = [];
  const seen = new Set<Value>();
  const roots = [condition];
  const add = (value: Value): boolean => {
    if (value.op === "const" || seen.has(value)) return true;
    if (seen.add(value).size > MAX_SLICE) return false;
    if (value.op === "param") {
      const index = header.params.indexOf(value);
      if (index < 0 || entries[0].edge.args[index].op !== "const") return false;
      roots.push(backEdges[0].edge.args[index]);
    } else if (OPS[value.op].form === "special" || !value.args.every(add)) {
      return false;
    }
    slice.push(value);
    return true;
  };
  for (const root of roots) if (!add(root)) return undefined;
  return slice;
}
