// Recognises compare-and-swap retry loops, which are lock-free: one iterates only when another work-item has just
// changed the location, so it waits for no one.
//
// Every iteration must pass a compare-and-swap that expects the value last read from its location, and success must end
// the loop. The second is shown by symbolic execution from the compare-and-swap, on the assumption that it succeeded.

import type { Loop, LoopForest } from "../../ir/analysis/loops.ts";
import { type Block, type Inst, integerValue, type Value } from "../../ir/core/module.ts";

/** Bounds on the blocks that are executed, and on the operations that are looked through. */
const MAX_BLOCKS = 32;
const MAX_DEPTH = 8;

/** What the parameters of the blocks on a path were given. */
type Bindings = ReadonlyMap<Value, Value>;

export function isRetryLoop(loop: Loop, forest: LoopForest): boolean {
  const inEveryIteration = (block: Block): boolean =>
    forest.loopOf(block) === loop && loop.backEdges.every(({ from }) => forest.dominators.dominates(block, from));
  return loop.blocks
    .filter(inEveryIteration)
    .some((block) =>
      block.insts.some(
        (inst) =>
          inst.op === "atomic" &&
          inst.attr.operation === "compareExchange" &&
          expectsLastRead(inst, loop) &&
          endsOnSuccess(inst, block, loop, forest),
      ),
    );
}

/** Whether a compare-and-swap expects the value last read from its address. The first iteration is exempt. */
function expectsLastRead({ args: [address, expected] }: Inst<"atomic">, loop: Loop): boolean {
  const insts = new Set(loop.blocks.flatMap((block) => block.insts));
  const edges = loop.blocks.flatMap((block) => block.terminator.edges);
  const sources = new Set([expected]);
  let reads = 0;
  for (const value of sources) {
    const passed = edges.flatMap(({ to, args }) => args[to.params.indexOf(value)] ?? []);
    if (passed.length > 0) for (const arg of passed) sources.add(arg);
    else if (value.op === "bitcast") sources.add(value.args[0]);
    else if (value.op === "select") sources.add(value.args[1]).add(value.args[2]);
    else if ((value.op === "load" || value.op === "atomic") && insts.has(value) && isSamePlace(value.args[0], address))
      reads++;
    else return false;
  }
  return reads > 0;
}

function isSamePlace(a: Value, b: Value): boolean {
  const uncast = (pointer: Value): Value => (pointer.op === "spaceCast" ? uncast(pointer.args[0]) : pointer);
  return uncast(a) === uncast(b);
}

function endsOnSuccess(swap: Value, start: Block, loop: Loop, forest: LoopForest): boolean {
  const paths: [Block, Bindings][] = [[start, new Map()]];
  for (const [{ terminator }, bindings] of paths) {
    const taken = terminator.kind === "branch" ? truthOf(terminator.args[0], swap, bindings, 0) : undefined;
    for (const { to, args } of taken === undefined ? terminator.edges : [terminator.edges[taken ? 0 : 1]]) {
      if (!forest.contains(loop, to)) continue;
      if (to === start || paths.length === MAX_BLOCKS) return false;
      const passed = args.map((arg, index) => [to.params[index], resolve(arg, bindings)] as const);
      paths.push([to, new Map([...bindings, ...passed])]);
    }
  }
  return true;
}

function resolve(value: Value, bindings: Bindings): Value {
  return value.op === "bitcast" ? resolve(value.args[0], bindings) : (bindings.get(value) ?? value);
}

/** Whether a condition holds once `swap` has succeeded, if that decides it. */
function truthOf(condition: Value, swap: Value, bindings: Bindings, depth: number): boolean | undefined {
  const value = resolve(condition, bindings);
  const literal = integerValue(value);
  if (literal !== undefined || depth > MAX_DEPTH) return literal === undefined ? undefined : literal !== 0n;
  const [a, b] = value.args.slice(0, 2).map((arg) => truthOf(arg, swap, bindings, depth + 1));
  switch (value.op) {
    case "eq":
    case "feq":
    case "ne":
    case "fne": {
      const compared = value.args.map((arg) => resolve(arg, bindings));
      const asksEqual = value.op.endsWith("eq");
      if (compared.includes(swap) && compared.includes(resolve(swap.args[1], new Map()))) return asksEqual;
      return a !== undefined && b === false ? a !== asksEqual : undefined;
    }
    case "zext":
      return a;
    case "and":
      return a === false || b === false ? false : undefined;
    case "or":
      return a || b ? true : undefined;
    case "xor":
      return value.type.bits === 1 && a !== undefined && b !== undefined ? a !== b : undefined;
    default:
      return undefined;
  }
}
