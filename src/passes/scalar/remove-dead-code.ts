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
  const live = freshMark();
  const work: Value[] = [];
  const edgesTo = new Map<Block, Edge[]>();
  const paramPlaces = new Map<Value, { edges: Edge[]; index: number }>();
  for (const param of fn.blocks[0].params) param.mark = live;
  for (const block of fn.blocks) {
    const { params, insts, terminator } = block;
    for (let i = 0; i < insts.length; i++) if (hasEffect(insts[i])) mark(insts[i], live, work);
    if (terminator.args.length > 0) mark(terminator.args[0], live, work);
    if (params.length === 0) continue;
    const edges: Edge[] = [];
    edgesTo.set(block, edges);
    for (let index = 0; index < params.length; index++) paramPlaces.set(params[index], { edges, index });
  }
  for (const { terminator } of fn.blocks) {
    for (const edge of terminator.edges) if (edge.args.length > 0) edgesTo.get(edge.to)?.push(edge);
  }

  const usedVariables = new Set<Variable>();
  for (let value = work.pop(); value; value = work.pop()) {
    const { args } = value;
    for (let i = 0; i < args.length; i++) mark(args[i], live, work);
    if (value.op === "address" || value.op === "declare") usedVariables.add(value.attr);
    if (value.op !== "param") continue;
    const { edges, index } = defined(paramPlaces.get(value), "a parameter's block");
    for (let i = 0; i < edges.length; i++) mark(edges[i].args[index], live, work);
  }

  for (const block of fn.blocks) sweep(block.insts, live);
  for (const [{ params }, edges] of edgesTo) {
    if (params.every((param) => param.mark === live)) continue;
    for (const edge of edges) edge.args = edge.args.filter((_, index) => params[index].mark === live);
    sweep(params, live);
  }
  fn.variables = fn.variables.filter((variable) => usedVariables.has(variable));
}

function mark(value: Value, live: number, work: Value[]): void {
  if (value.mark === live) return;
  value.mark = live;
  if (value.op !== "const") work.push(value);
}

/** Removes the unmarked values in place. */
function sweep(values: Value[], live: number): void {
  let kept = 0;
  for (let i = 0; i < values.length; i++) if (values[i].mark === live) values[kept++] = values[i];
  if (kept < values.length) values.length = kept;
}
