// Recovers structured control flow from a reducible graph, after Ramsey's "Beyond Relooper".
//
// A block with one incoming forward edge is emitted inline at that edge. A block with several is a
// *merge node*: it is emitted after the code of its immediate dominator, and edges reach it with a
// `break`. The target of a loop exit is always treated as a merge node and emitted after the loop, so
// a `loop` construct contains only the blocks of that loop.

import { assert, defined } from "../../support/assert.ts";
import type { Block, Edge, Func, Terminator } from "../core/module.ts";
import { LoopForest } from "./loops.ts";

export class Nesting {
  readonly loops: LoopForest;
  private readonly inner = new Map<Block, Block[]>();
  private readonly afterLoop = new Map<Block, Block[]>();
  private readonly allMergeNodes = new Set<Block>();

  constructor(fn: Func, loops = new LoopForest(fn)) {
    this.loops = loops;
    const tree = loops.dominators;
    const forwardEdges = new Map<Block, number>();
    for (const from of tree.order) {
      for (const { to } of from.terminator.edges) {
        if (tree.position(to) > tree.position(from)) forwardEdges.set(to, (forwardEdges.get(to) ?? 0) + 1);
        else assert(tree.dominates(to, from), `the control flow of ${fn.name} is irreducible`);
      }
    }
    for (const block of tree.order.slice(1)) {
      const parent = defined(tree.parent(block));
      let exitedHeader: Block | undefined;
      for (let loop = loops.loopOf(parent); loop && !loops.contains(loop, block); loop = loop.parent) {
        exitedHeader = loop.header;
      }
      if (!exitedHeader && forwardEdges.get(block) === 1) continue;
      const lists = exitedHeader ? this.afterLoop : this.inner;
      const owner = exitedHeader ?? parent;
      if (!lists.has(owner)) lists.set(owner, []);
      lists.get(owner)?.push(block);
      this.allMergeNodes.add(block);
    }
  }

  /** The merge nodes that a block immediately dominates, in order, except for those that leave its loop. */
  mergeNodes(block: Block): readonly Block[] {
    return this.inner.get(block) ?? [];
  }

  /** The merge nodes that are emitted after the loop with this header, in order. */
  mergeNodesAfterLoop(header: Block): readonly Block[] {
    return this.afterLoop.get(header) ?? [];
  }

  /** The most merge nodes that follow any one block or loop. Each needs a `block` construct around that code. */
  get maxMergeNodes(): number {
    return [...this.inner.values(), ...this.afterLoop.values()].reduce((most, { length }) => Math.max(most, length), 0);
  }

  /** How an edge gets to its target. */
  route(from: Block, to: Block): "inline" | "break" | "continue" {
    if (this.loops.dominators.position(to) <= this.loops.dominators.position(from)) return "continue";
    return this.allMergeNodes.has(to) ? "break" : "inline";
  }
}

/** `block`, `loop` and `if` each open a construct that an `end` closes. Control never falls into an `end`. */
export type Step =
  /** A `break` to `target` goes to just after this construct. */
  | { readonly kind: "block"; readonly target: Block }
  /** A `continue` to `header` goes to the start of this construct. */
  | { readonly kind: "loop"; readonly header: Block }
  /** Tests `terminator.args[0]`. The false side comes after the `end`. */
  | { readonly kind: "if"; readonly terminator: Terminator }
  | { readonly kind: "end" }
  /** The block's instructions. */
  | { readonly kind: "code"; readonly block: Block }
  /** Assigns all of the edge's arguments to its target's parameters at once. */
  | { readonly kind: "move"; readonly edge: Edge }
  | { readonly kind: "break" | "continue"; readonly target: Block }
  /** Breaks to the `case` construct of whichever edge the terminator picks. */
  | { readonly kind: "switch"; readonly terminator: Terminator }
  /** Opens a construct, like `block`, after which the code for one edge of a switch comes. */
  | { readonly kind: "case"; readonly edge: Edge }
  /** A `return` or `trap`. */
  | { readonly kind: "exit"; readonly terminator: Terminator };

const END: Step = { kind: "end" };

/** Returns the structured code as a flat list, so that deep nesting needs no recursion here or in a back end. */
export function structure(fn: Func): Step[] {
  const nesting = new Nesting(fn);
  const steps: Step[] = [];
  const work: (Step | Block)[] = [fn.blocks[0]];
  for (let item = work.pop(); item; item = work.pop()) {
    if ("kind" in item) steps.push(item);
    else for (const part of expand(item, nesting).reverse()) work.push(part);
  }
  return steps;
}

function expand(block: Block, nesting: Nesting): (Step | Block)[] {
  const code = withMergeNodes(
    [{ kind: "code", block }, ...expandTerminator(block, nesting)],
    nesting.mergeNodes(block),
  );
  if (!nesting.loops.loopHeadedBy(block)) return code;
  return withMergeNodes([{ kind: "loop", header: block }, ...code, END], nesting.mergeNodesAfterLoop(block));
}

function withMergeNodes(body: (Step | Block)[], mergeNodes: readonly Block[]): (Step | Block)[] {
  const opening = mergeNodes.map((target): Step => ({ kind: "block", target })).reverse();
  return [...opening, ...body, ...mergeNodes.flatMap((node) => [END, node])];
}

function expandTerminator(block: Block, nesting: Nesting): (Step | Block)[] {
  const { terminator } = block;
  const { edges } = terminator;
  const take = (edge: Edge): (Step | Block)[] => {
    const route = nesting.route(block, edge.to);
    const transfer: Step | Block = route === "inline" ? edge.to : { kind: route, target: edge.to };
    return edge.args.length > 0 ? [{ kind: "move", edge }, transfer] : [transfer];
  };
  switch (terminator.kind) {
    case "jump":
      return take(edges[0]);
    case "branch":
      return [{ kind: "if", terminator }, ...take(edges[0]), END, ...take(edges[1])];
    case "switch": {
      const opening = edges.map((edge): Step => ({ kind: "case", edge })).reverse();
      return [...opening, { kind: "switch", terminator }, ...edges.flatMap((edge) => [END, ...take(edge)])];
    }
    case "return":
    case "trap":
      return [{ kind: "exit", terminator }];
  }
}
