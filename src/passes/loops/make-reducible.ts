// Makes control flow reducible with dispatch blocks, like LLVM's fix-irreducible. All edges into the
// entries of a cycle that has several are redirected to one new header, which switches on the original
// target. Unlike node splitting, this duplicates no code.
// Needs: SSA form.
// Gives: reducible control flow, with blocks in reverse postorder.
// Keeps: a reducible function as it is.

import { definingBlocks, forEachOperandList, predecessors, removeUnreachable } from "../../ir/analysis/cfg.ts";
import { DominatorTree } from "../../ir/analysis/dominators.ts";
import {
  addParam,
  type Block,
  constant,
  createBlock,
  createTerminator,
  type Edge,
  type Func,
  undef,
  type Value,
} from "../../ir/core/module.ts";
import { repairDominance } from "../../ir/core/ssa.ts";
import { I32, type Type } from "../../ir/core/types.ts";
import { defined } from "../../support/assert.ts";

export function makeReducible(fn: Func): void {
  const tree = new DominatorTree(fn);
  fn.blocks = [...tree.order];
  const isReducible = tree.order.every((from, position) =>
    from.terminator.edges.every(({ to }) => tree.position(to) > position || tree.dominates(to, from)),
  );
  if (isReducible) return;

  // Removing a cycle's header may leave nested cycles, which are processed in the same way.
  const incoming = predecessors(fn);
  const regions = [fn.blocks.slice(1)];
  for (let region = regions.pop(); region; region = regions.pop()) {
    for (const cycle of findCycles(region)) {
      const members = new Set(cycle);
      const entries = cycle.filter((block) => defined(incoming.get(block)).some(({ from }) => !members.has(from)));
      if (entries.length === 1) {
        regions.push(cycle.filter((block) => block !== entries[0]));
        continue;
      }
      const dispatch = dispatchTo(entries, (entry) => defined(incoming.get(entry)).map(({ edge }) => edge));
      for (const edge of dispatch.terminator.edges) incoming.set(edge.to, [{ from: dispatch, edge }]);
      fn.blocks.push(dispatch);
      regions.push(cycle);
    }
  }
  removeUnreachable(fn);
  repairUses(fn);
}

/** Builds the dispatch block. To keep its parameters few, the entries share those of the same type. */
function dispatchTo(entries: readonly Block[], edgesTo: (entry: Block) => Edge[]): Block {
  const dispatch = createBlock([I32]);
  const pools = new Map<Type, number[]>();
  const paramIndices = entries.map((entry) => {
    const taken = new Map<Type, number>();
    return entry.params.map(({ type }) => {
      const pool = pools.get(type) ?? [];
      const next = taken.get(type) ?? 0;
      pools.set(type, pool);
      taken.set(type, next + 1);
      if (next === pool.length) {
        pool.push(dispatch.params.length);
        addParam(dispatch, type);
      }
      return pool[next];
    });
  });

  entries.forEach((entry, label) => {
    for (const edge of edgesTo(entry)) {
      const args = dispatch.params.map((param, index) => (index === 0 ? constant(I32, label) : undef(param.type)));
      for (const [index, paramIndex] of paramIndices[label].entries()) args[paramIndex] = edge.args[index];
      edge.to = dispatch;
      edge.args = args;
    }
  });
  const edges = entries.map((to, label) => ({
    to,
    args: paramIndices[label].map((paramIndex) => dispatch.params[paramIndex]),
  }));
  const labels = entries.slice(1).map((_, label) => BigInt(label));
  dispatch.terminator = createTerminator("switch", [dispatch.params[0]], edges, undefined, labels);
  return dispatch;
}

/** Restores SSA form. Dispatch blocks add paths that never run, but that can bypass the definition of a value. */
function repairUses(fn: Func): void {
  const tree = new DominatorTree(fn);
  const definedIn = definingBlocks(fn);
  const undominated = new Map<Value, Value>();
  for (const block of fn.blocks) {
    forEachOperandList(block, (operands) => {
      for (const operand of operands) {
        const definition = definedIn.get(operand);
        if (definition && !tree.dominates(definition, block)) undominated.set(operand, operand);
      }
    });
  }
  if (undominated.size > 0) repairDominance(fn, undominated);
}

/** The strongly connected components of more than one block, by Tarjan's method. */
function findCycles(region: readonly Block[]): Block[][] {
  const unfinished = new Set(region);
  const numbers = new Map<Block, number>();
  const stack: Block[] = [];
  const cycles: Block[][] = [];
  const path: { block: Block; nextEdge: number; lowest: number }[] = [];
  const open = (block: Block): void => {
    path.push({ block, nextEdge: 0, lowest: numbers.size });
    numbers.set(block, numbers.size);
    stack.push(block);
  };

  for (const root of region) {
    if (!numbers.has(root)) open(root);
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const edge = top.block.terminator.edges.at(top.nextEdge++);
      if (edge) {
        if (!unfinished.has(edge.to)) continue;
        const number = numbers.get(edge.to);
        if (number === undefined) open(edge.to);
        else top.lowest = Math.min(top.lowest, number);
        continue;
      }
      path.pop();
      const parent = path.at(-1);
      if (parent) parent.lowest = Math.min(parent.lowest, top.lowest);
      if (top.lowest !== numbers.get(top.block)) continue;
      const component = stack.splice(stack.lastIndexOf(top.block));
      for (const block of component) unfinished.delete(block);
      if (component.length > 1) cycles.push(component);
    }
  }
  return cycles;
}
