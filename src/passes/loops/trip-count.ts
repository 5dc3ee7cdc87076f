// Constant trip counts, by brute-force evaluation: the backward slice of an exit condition is
// interpreted until it exits. This handles any induction variable that starts from a constant, whether
// it adds, shifts or multiplies. For one that starts from a small range, such as a local id, and
// counts up to a constant, the maximum trip count is computed in closed form.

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

/** The exit branches of a canonical loop that dominate its latch, and so run in every iteration. */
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

/** The maximum backedge-taken count, if it is known and at most `limit`. */
export function maxTripCount(loop: Loop, forest: LoopForest, ranges: Ranges, limit: number): number | undefined {
  let best: number | undefined;
  for (const test of exitTests(loop, forest)) {
    const count = simulate(loop, test, best ?? limit) ?? tripCountFromRange(loop, test, ranges);
    if (count !== undefined && count <= (best ?? limit)) best = count;
  }
  return best;
}

function tripCountFromRange({ header, entries, backEdges }: Loop, test: ExitTest, ranges: Ranges): number | undefined {
  const { op, args } = test.condition;
  if (test.exitsIf || (op !== "slt" && op !== "ult")) return undefined;
  const index = header.params.indexOf(args[0]);
  const end = integerValue(args[1]);
  if (index < 0 || end === undefined || end < 0n) return undefined;
  const next = backEdges[0].edge.args[index];
  const step = Number(constantOperand(next, "add") ?? 0);
  const first = ranges.of(entries[0].edge.args[index]);
  if (step <= 0 || next.args[0] !== args[0] || first.min < 0) return undefined;
  // Give up if the count can vary by more than one, since most unrolled copies would often be skipped, or if the
  // induction variable may wrap.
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
  for (let count = 0; count <= limit; count++) {
    const passed = counters.map((counter) => current(edge.args[params.indexOf(counter)]));
    for (const [index, counter] of counters.entries()) values.set(counter, passed[index]);
    for (const inst of slice) {
      if (inst.op === "param") continue;
      const args = inst.args.map(current);
      if (!args.every((arg) => arg !== undefined)) return undefined;
      const result = evaluate(inst.op, inst.type, inst.args[0].type, args);
      values.set(inst, result === undefined ? undefined : normaliseConstant(inst.type, result));
    }
    if (current(test.condition) === (test.exitsIf ? 1n : 0n)) return count;
    edge = loop.backEdges[0].edge;
  }
  return undefined;
}

/** The backward slice of a condition within the loop, operands first. Undefined unless all its inputs are constants. */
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
