// Natural loop analysis: the loop nesting forest, found from the dominator tree's back edges, and two
// canonical forms for loops. An irreducible cycle, which has several entries, does not count as a
// loop.

import { MarkMap } from "../core/mark-map.ts";
import { addParam, type Block, type Func, type Value } from "../core/module.ts";
import { repairDominance } from "../core/ssa.ts";
import { forEachOperandList, type IncomingEdge, interpose, predecessors, splitEdge } from "./cfg.ts";
import { DominatorTree } from "./dominators.ts";

export interface Loop {
  readonly header: Block;
  parent: Loop | undefined;
  readonly children: Loop[];
  /** 1 for an outermost loop. */
  depth: number;
  /** The loop's blocks in reverse postorder, including those of inner loops. */
  readonly blocks: Block[];
  /** The edges to the header from outside, and from inside. A canonical loop has one of each. */
  readonly entries: IncomingEdge[];
  readonly backEdges: IncomingEdge[];
}

export class LoopForest {
  readonly dominators: DominatorTree;
  /** Inner loops come before the loops around them. */
  readonly loops: Loop[] = [];
  private readonly innermost = new Map<Block, Loop>();

  constructor(fn: Func, dominators = new DominatorTree(fn)) {
    this.dominators = dominators;
    const headers = findHeaders(dominators);
    if (headers.length === 0) return;
    const incoming = predecessors(fn);
    const reachableEdges = (block: Block): IncomingEdge[] =>
      (incoming.get(block) ?? []).filter(({ from }) => dominators.isReachable(from));

    for (const header of headers) {
      const edges = reachableEdges(header);
      const backEdges = edges.filter(({ from }) => dominators.dominates(header, from));
      const entries = edges.filter(({ from }) => !dominators.dominates(header, from));
      this.collectBlocks(
        { header, parent: undefined, children: [], depth: 1, blocks: [], entries, backEdges },
        reachableEdges,
      );
    }
    for (const loop of this.loops.toReversed()) loop.depth = (loop.parent?.depth ?? 0) + 1;
    for (const block of dominators.order) {
      for (let loop = this.loopOf(block); loop; loop = loop.parent) loop.blocks.push(block);
    }
  }

  /** The innermost loop around a block. */
  loopOf(block: Block): Loop | undefined {
    return this.innermost.get(block);
  }

  loopHeadedBy(block: Block): Loop | undefined {
    const loop = this.loopOf(block);
    return loop?.header === block ? loop : undefined;
  }

  contains(loop: Loop, block: Block): boolean {
    let around = this.loopOf(block);
    while (around && around.depth > loop.depth) around = around.parent;
    return around === loop;
  }

  exits(loop: Loop): IncomingEdge[] {
    return loop.blocks.flatMap((from) =>
      from.terminator.edges.filter((edge) => !this.contains(loop, edge.to)).map((edge) => ({ from, edge })),
    );
  }

  /** The defining block of each value that is defined in some loop. Valid until something else marks values. */
  definitions(): MarkMap<Block> {
    const blocks = new MarkMap<Block>();
    for (const block of this.innermost.keys()) {
      const { params, insts } = block;
      for (let i = 0; i < params.length; i++) blocks.set(params[i], block);
      for (let i = 0; i < insts.length; i++) blocks.set(insts[i], block);
    }
    return blocks;
  }

  /** Finds a loop's blocks by walking backwards from its back edges. Loops found earlier become its children. */
  private collectBlocks(loop: Loop, edgesTo: (block: Block) => IncomingEdge[]): void {
    this.loops.push(loop);
    this.innermost.set(loop.header, loop);
    const work = loop.backEdges.map(({ from }) => from);
    for (let block = work.pop(); block; block = work.pop()) {
      let inner = this.innermost.get(block);
      while (inner?.parent) inner = inner.parent;
      if (inner === loop) continue;
      if (inner) {
        inner.parent = loop;
        loop.children.push(inner);
      } else {
        this.innermost.set(block, loop);
      }
      for (const { from } of inner ? inner.entries : edgesTo(block)) work.push(from);
    }
  }
}

/** The targets of back edges, in postorder, so that inner headers come before outer ones. */
function findHeaders(tree: DominatorTree): Block[] {
  const headers = new Set<Block>();
  for (const from of tree.order) {
    for (const { to } of from.terminator.edges) if (tree.dominates(to, from)) headers.add(to);
  }
  return [...headers].sort((a, b) => tree.position(b) - tree.position(a));
}

/**
 * Gives each loop a preheader and a single latch, both ending in a plain jump, like LLVM's loop-simplify.
 * Also removes unreachable blocks.
 */
export function canonicaliseLoops(fn: Func): LoopForest {
  let forest = new LoopForest(fn);
  const blockCount = fn.blocks.length;
  for (const loop of forest.loops) {
    for (const edges of [loop.entries, loop.backEdges]) {
      const [{ from, edge: first }] = edges;
      if (edges.length > 1)
        interpose(
          fn,
          edges.map(({ edge }) => edge),
        );
      else if (from.terminator.kind !== "jump") splitEdge(fn, first);
    }
  }
  if (fn.blocks.length > blockCount) forest = new LoopForest(fn);
  fn.blocks = [...forest.dominators.order];
  return forest;
}

/**
 * Puts loops in canonical and loop-closed SSA form (LCSSA): a value defined in a loop is used outside it
 * only as an argument on an exit edge. A caller whose loops are canonical already can pass their forest.
 */
export function closeLoops(fn: Func, forest = canonicaliseLoops(fn)): LoopForest {
  if (forest.loops.length === 0) return forest;
  const definedIn = forest.definitions();
  const liveOut = new Set<Value>();
  for (const block of fn.blocks) {
    forEachOperandList(block, (operands) => {
      for (let i = 0; i < operands.length; i++) {
        const definition = definedIn.get(operands[i]);
        const loop = definition && definition !== block ? forest.loopOf(definition) : undefined;
        if (loop && !forest.contains(loop, block)) liveOut.add(operands[i]);
      }
    });
  }
  if (liveOut.size === 0) return forest;

  // Give each exit edge its own block, whose parameters redefine the values that are live out of the loop.
  const copies = new Map<Value, Value>();
  const exitBlocks = new Map<IncomingEdge["edge"], Block>();
  const exits = new Map(forest.loops.map((loop) => [loop, forest.exits(loop)]));
  for (const value of liveOut) {
    const definition = definedIn.get(value) as Block;
    const passed = new Set<Block>();
    for (let loop = forest.loopOf(definition); loop; loop = loop.parent) {
      for (const { from, edge } of exits.get(loop) ?? []) {
        if (!forest.dominators.dominates(definition, from)) continue;
        const exitBlock = exitBlocks.get(edge) ?? interpose(fn, [edge]);
        exitBlocks.set(edge, exitBlock);
        if (passed.has(exitBlock)) continue;
        passed.add(exitBlock);
        copies.set(addParam(exitBlock, value.type), value);
        edge.args.push(value);
      }
    }
  }
  repairDominance(fn, copies);
  return canonicaliseLoops(fn);
}
