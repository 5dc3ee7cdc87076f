// Unroll-and-jam over groups of one work-item: scalar code runs two of them at once, instruction by instruction. Each
// hides the other's latency, which pays where a loop is a chain of dependent look-ups, as in password hashes. Lanes of a
// vector would turn those into gathers.
//
// The two must take the same path, except at a guard: a branch to a bare return, before anything has been written. If
// only one passes a guard, the code starts again with that one in both places, and so writes each of its results twice.
// Needs: a kernel that `canJamGroups` accepts, with a local size of 1, and before its variables are placed.
// Gives: a kernel that also does the work of the next group along x, which has variables of its own.

import { reversePostorder, someInst } from "../../ir/analysis/cfg.ts";
import { dependentsOf } from "../../ir/analysis/dependents.ts";
import { LoopForest } from "../../ir/analysis/loops.ts";
import { Builder } from "../../ir/core/builder.ts";
import { cloneInst } from "../../ir/core/clone.ts";
import { addParam, type Block, constant, type Func, type Value, type Variable } from "../../ir/core/module.ts";
import { OPS } from "../../ir/core/ops.ts";
import { I64, isThreadOwned } from "../../ir/core/types.ts";
import { defined } from "../../support/assert.ts";

export const JAMMED_GROUPS = 2;

export function canJamGroups(fn: Func): boolean {
  const isPlain = (inst: Value): boolean =>
    inst.op === "load" || inst.op === "store"
      ? !inst.attr.volatile
      : inst.op === "barrier" || OPS[inst.op].effect === "pure";
  if (someInst(fn, (inst) => !isPlain(inst))) return false;
  const varying = varyingValues(fn);
  const afterWrites = new Set(fn.blocks.filter(({ insts }) => insts.some(({ op }) => op === "store")));
  for (const block of afterWrites) for (const { to } of block.terminator.edges) afterWrites.add(to);
  return fn.blocks.every(
    (block) => !varying.has(block.terminator.args[0]) || (exitOf(block) >= 0 && !afterWrites.has(block)),
  );
}

/** Whether a loop loads from an address that it has computed from what it loaded. */
export function hasDependentLoads(fn: Func): boolean {
  return new LoopForest(fn).loops.some(({ blocks }) => {
    const loads = blocks.flatMap(({ insts }) => insts.filter(({ op }) => op === "load"));
    const loaded = dependentsOf({ blocks }, loads);
    return loads.some(({ args }) => loaded.has(args[0]));
  });
}

export function jamGroups(fn: Func): void {
  const varying = varyingValues(fn);
  const blocks = reversePostorder(fn);
  const [entry] = blocks;
  const build = new Builder(fn, entry);
  // Its parameters are each group's distance from the first.
  const start = build.newBlock([I64, I64]);
  [start.insts, start.terminator, entry.insts] = [entry.insts, entry.terminator, []];
  build.jump(start, [constant(I64, 0), constant(I64, 1)]);
  blocks[0] = start;

  const twins = new Map<Value, Value>();
  const twinOf = (value: Value): Value => twins.get(value) ?? value;
  const variables = new Map<Variable, Variable>();
  const twinVariable = (variable: Variable): Variable =>
    variables.get(variable) ?? defined(variables.set(variable, { ...variable }).get(variable));

  const twinned = new Map<Block, number[]>();
  for (const block of blocks) {
    const positions = [...block.params.keys()].filter((index) => varying.has(block.params[index]));
    for (const index of positions) twins.set(block.params[index], addParam(block, block.params[index].type));
    twinned.set(block, positions);
    build.block = block;
    for (const inst of block.insts.splice(0)) {
      build.location = inst.location;
      if (isId(inst)) {
        const first = build.emit("workItem", I64, [], inst.attr);
        twins.set(inst, build.op("add", first, start.params[1]));
        Object.assign(inst, { op: "add", args: [first, start.params[0]], attr: undefined });
      } else if (varying.has(inst)) {
        const twin = cloneInst(inst, inst.args.map(twinOf));
        if (twin.op === "address") twin.attr = twinVariable(twin.attr);
        twins.set(inst, twin);
        block.insts.push(twin);
      }
      block.insts.push(inst);
    }
  }
  fn.variables.push(...[...variables.values()].filter(({ space }) => space === "private"));

  for (const block of blocks) {
    const { args, edges } = block.terminator;
    for (const edge of edges) edge.args.push(...defined(twinned.get(edge.to)).map((index) => twinOf(edge.args[index])));
    if (!varying.has(args[0])) continue;
    const [agreed, split] = [build.newBlock(), build.newBlock()];
    const distances = exitOf(block) === 0 ? start.params.toReversed() : start.params;
    agreed.terminator = block.terminator;
    build.block = block;
    build.branch(build.op("xor", args[0], twinOf(args[0])), split, agreed);
    build.block = split;
    const survivor = build.select(args[0], distances[0], distances[1]);
    build.jump(start, [survivor, survivor]);
  }
}

function isId(inst: Value): inst is Value & { op: "workItem" } {
  return inst.op === "workItem" && inst.attr.dimension === 0 && ["globalId", "groupId"].includes(inst.attr.query);
}

function differsBetweenGroups(inst: Value): boolean {
  return isId(inst) || (inst.op === "address" && isThreadOwned(inst.attr.space));
}

/** The index of a two-way branch's edge to a bare return, or -1. */
function exitOf({ terminator: { kind, edges } }: Block): number {
  const isExit = ({ insts, terminator }: Block): boolean => insts.length === 0 && terminator.kind === "return";
  return kind === "branch" ? edges.findIndex(({ to }) => isExit(to)) : -1;
}

function varyingValues(fn: Func): Set<Value> {
  return dependentsOf(
    fn,
    fn.blocks.flatMap(({ insts }) => insts.filter(differsBetweenGroups)),
  );
}
