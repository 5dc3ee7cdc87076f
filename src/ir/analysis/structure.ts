// Recovers nested control flow from a reducible graph, after Ramsey's "Beyond Relooper".
//
// A block that only one edge leads to is placed at that edge. Any other is a *follower*: it comes
// after the code of its immediate dominator, and edges reach it by breaking out to it. What a loop
// exits to follows the loop, so that a loop's text holds only the loop.

import { assert, defined } from "../../support/assert.ts";
import type { Block, Edge, Func, Terminator } from "../core/module.ts";
import { LoopForest } from "./loops.ts";

export class Nesting {
  readonly loops: LoopForest;
  private readonly inner = new Map<Block, Block[]>();
  private readonly afterLoop = new Map<Block, Block[]>();
  private readonly allFollowers = new Set<Block>();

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
      let leftHeader: Block | undefined;
      for (let loop = loops.loopOf(parent); loop && !loops.contains(loop, block); loop = loop.parent) {
        leftHeader = loop.header;
      }
      if (!leftHeader && forwardEdges.get(block) === 1) continue;
      const lists = leftHeader ? this.afterLoop : this.inner;
      const owner = leftHeader ?? parent;
      if (!lists.has(owner)) lists.set(owner, []);
      lists.get(owner)?.push(block);
      this.allFollowers.add(block);
    }
  }

  /** What comes after a block's terminator, in order; for a header, still inside its loop. */
  followers(block: Block): readonly Block[] {
    return this.inner.get(block) ?? [];
  }

  /** What comes after the loop that a block heads, in order. */
  loopFollowers(header: Block): readonly Block[] {
    return this.afterLoop.get(header) ?? [];
  }

  /** The length of the longest list of either kind. */
  get maxFollowers(): number {
    return [...this.inner.values(), ...this.afterLoop.values()].reduce((most, { length }) => Math.max(most, length), 0);
  }

  /** How an edge gets to its target. */
  route(from: Block, to: Block): "inline" | "break" | "continue" {
    if (this.loops.dominators.position(to) <= this.loops.dominators.position(from)) return "continue";
    return this.allFollowers.has(to) ? "break" : "inline";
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

/** The function as a flat list, so that neither this nor a back end recurses on its depth. */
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
  const code = withFollowers([{ kind: "code", block }, ...leave(block, nesting)], nesting.followers(block));
  if (!nesting.loops.loopHeadedBy(block)) return code;
  return withFollowers([{ kind: "loop", header: block }, ...code, END], nesting.loopFollowers(block));
}

function withFollowers(body: (Step | Block)[], followers: readonly Block[]): (Step | Block)[] {
  const opening = followers.map((target): Step => ({ kind: "block", target })).reverse();
  return [...opening, ...body, ...followers.flatMap((follower) => [END, follower])];
}

function leave(block: Block, nesting: Nesting): (Step | Block)[] {
  const { terminator } = block;
  const { edges } = terminator;
  const take = (edge: Edge): (Step | Block)[] => {
    const route = nesting.route(block, edge.to);
    const arrival: Step | Block = route === "inline" ? edge.to : { kind: route, target: edge.to };
    return edge.args.length > 0 ? [{ kind: "move", edge }, arrival] : [arrival];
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
