// Mark-and-sweep dead code elimination. Side effects and terminators are the roots, so dead cycles
// through block parameters are removed too.
// Needs: all forwarding applied, and no unreachable block.
// Gives: no unused instruction, block parameter or private variable.
// Keeps: the control-flow graph and the function's parameters.

import {
  type Block,
  type Edge,
  type Func,
  freshMark,
  isLoad,
  type Value,
  type Variable,
} from "../../ir/core/module.ts";
import { OPS } from "../../ir/core/ops.ts";
import { defined } from "../../support/assert.ts";

function hasEffect(inst: Value): boolean {
  if (isLoad(inst)) return inst.attr.volatile === true;
  return OPS[inst.op].effect === "writes";
}

export function removeDeadCode(fn: Func): void {
  const edgesTo = new Map<Block, Edge[]>();
  const paramPlaces = new Map<Value, { edges: Edge[]; index: number }>();
  for (const block of fn.blocks) {
    if (block.params.length === 0) continue;
    const edges: Edge[] = [];
    edgesTo.set(block, edges);
    for (let index = 0; index < block.params.length; index++) paramPlaces.set(block.params[index], { edges, index });
  }

  const live = freshMark();
  for (const param of fn.blocks[0].params) param.mark = live;
  const work: Value[] = [];
  const mark = (value: Value): void => {
    if (value.mark === live) return;
    value.mark = live;
    work.push(value);
  };
  for (const { insts, terminator } of fn.blocks) {
    insts.filter(hasEffect).forEach(mark);
    terminator.args.forEach(mark);
    for (const edge of terminator.edges) edgesTo.get(edge.to)?.push(edge);
  }

  const usedVariables = new Set<Variable>();
  for (let value = work.pop(); value; value = work.pop()) {
    value.args.forEach(mark);
    if (value.op === "address" || value.op === "declare") usedVariables.add(value.attr);
    if (value.op !== "param") continue;
    const { edges, index } = defined(paramPlaces.get(value), "a parameter's block");
    for (const edge of edges) mark(edge.args[index]);
  }

  const isLive = (value: Value): boolean => value.mark === live;
  for (const block of fn.blocks) block.insts = block.insts.filter(isLive);
  for (const [block, edges] of edgesTo) {
    if (block.params.every(isLive)) continue;
    for (const edge of edges) edge.args = edge.args.filter((_, index) => isLive(block.params[index]));
    block.params = block.params.filter(isLive);
  }
  fn.variables = fn.variables.filter((variable) => usedVariables.has(variable));
}
