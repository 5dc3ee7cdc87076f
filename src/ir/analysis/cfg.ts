// Queries and edits on the control-flow graph. Nothing is cached, so query again after changing an
// edge.

import { type Block, createBlock, createTerminator, type Edge, type Func, type Value } from "../core/module.ts";

export interface IncomingEdge {
  readonly from: Block;
  readonly edge: Edge;
}

export type Predecessors = ReadonlyMap<Block, readonly IncomingEdge[]>;

/**
 * The edges into each of `targets`. A block with two edges to the same target appears twice. Naming only the
 * targets that matter saves most of the allocation.
 */
export function predecessors(fn: Func, targets: readonly Block[] = fn.blocks): Map<Block, IncomingEdge[]> {
  const incoming = new Map<Block, IncomingEdge[]>();
  for (const block of targets) incoming.set(block, []);
  for (const from of fn.blocks) {
    const { edges } = from.terminator;
    for (let i = 0; i < edges.length; i++) incoming.get(edges[i].to)?.push({ from, edge: edges[i] });
  }
  return incoming;
}

let lastWalk = 0;

/** The reachable blocks, each before its successors except along a back edge. */
export function reversePostorder(fn: Func): Block[] {
  const postorder: Block[] = [];
  const seen = ++lastWalk;
  fn.blocks[0].lastWalk = seen;
  const path = [fn.blocks[0]];
  // Edges are taken last to first, which puts a branch's true side first in the result.
  const edgesLeft = [fn.blocks[0].terminator.edges.length];
  while (path.length > 0) {
    const top = path.length - 1;
    if (edgesLeft[top] === 0) {
      postorder.push(path[top]);
      path.pop();
      edgesLeft.pop();
      continue;
    }
    const next = path[top].terminator.edges[--edgesLeft[top]].to;
    if (next.lastWalk === seen) continue;
    next.lastWalk = seen;
    path.push(next);
    edgesLeft.push(next.terminator.edges.length);
  }
  return postorder.reverse();
}

/** Drops the unreachable blocks, and leaves the rest in reverse postorder. */
export function removeUnreachable(fn: Func): void {
  fn.blocks = reversePostorder(fn);
}

/** Redirects edges with a common target to a new block, which takes their arguments and jumps to that target. */
export function interpose(fn: Func, edges: readonly Edge[]): Block {
  const target = edges[0].to;
  const between = createBlock(target.params.map((param) => param.type));
  between.terminator = createTerminator("jump", [], [{ to: target, args: [...between.params] }]);
  for (const edge of edges) edge.to = between;
  fn.blocks.push(between);
  return between;
}

/** Splits an edge with an empty block. The new block has no parameters: its jump passes the edge's arguments. */
export function splitEdge(fn: Func, edge: Edge): Block {
  const between = createBlock();
  between.terminator = createTerminator("jump", [], [{ ...edge }]);
  edge.to = between;
  edge.args = [];
  fn.blocks.push(between);
  return between;
}

/** Calls `visit` with each list of operands in a block, which it may edit. */
export function forEachOperandList({ insts, terminator }: Block, visit: (operands: Value[]) => void): void {
  for (let i = 0; i < insts.length; i++) visit(insts[i].args);
  visit(terminator.args);
  for (const edge of terminator.edges) visit(edge.args);
}

/** The block that defines each parameter and instruction. Literals have none. */
export function definingBlocks(fn: Func): Map<Value, Block> {
  const blocks = new Map<Value, Block>();
  for (const block of fn.blocks) {
    for (const param of block.params) blocks.set(param, block);
    for (const inst of block.insts) blocks.set(inst, block);
  }
  return blocks;
}

export function countInsts(fn: Func): number {
  return fn.blocks.reduce((count, block) => count + block.insts.length + 1, 0);
}

export function someInst(fn: Func, test: (inst: Value) => boolean): boolean {
  return fn.blocks.some((block) => block.insts.some(test));
}
