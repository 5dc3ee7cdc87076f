// Jump threading through empty blocks: an edge is redirected past a block that has no instructions, if
// the edge's arguments decide where that block goes next. Loop headers are never bypassed, since that
// could make the loop irreducible.

import { forEachOperandList, predecessors, removeUnreachable } from "../../../ir/analysis/cfg.ts";
import { MarkMap } from "../../../ir/core/mark-map.ts";
import type { Block, Edge, Func, Value } from "../../../ir/core/module.ts";
import { edgeTaken, foldTerminator, isConditional } from "../fold/terminators.ts";

/** Needs blocks in reverse postorder. Returns whether it folded or bypassed a conditional branch. */
export function threadJumps(fn: Func): boolean {
  const empty = fn.blocks.filter(({ insts, terminator }) => insts.length === 0 && terminator.edges.length > 0);
  const incoming = predecessors(fn, empty);
  const pinned = blocksWithEscapingParams(fn, empty);
  const visited = new Set<Block>();
  let redirected = false;
  let folded = false;

  // Going backwards collapses a chain of such blocks in one sweep.
  for (let position = fn.blocks.length - 1; position >= 0; position--) {
    const block = fn.blocks[position];
    const terminator = foldTerminator(block.terminator);
    if (terminator !== block.terminator) folded = true;
    block.terminator = terminator;

    visited.add(block);
    const edges = incoming.get(block);
    if (!edges || pinned.has(block)) continue;
    const isLoopHeader = edges.some(({ from }) => visited.has(from));
    if (isLoopHeader) continue;
    for (const { edge } of edges) {
      if (!redirect(edge, block)) continue;
      redirected = true;
      folded ||= isConditional(terminator);
    }
  }
  if (redirected || folded) removeUnreachable(fn);
  return folded;
}

function redirect(edge: Edge, { params, terminator }: Block): boolean {
  const passed = (value: Value): Value => (value.op === "param" ? (edge.args[params.indexOf(value)] ?? value) : value);
  const successor = isConditional(terminator) ? edgeTaken(terminator, passed(terminator.args[0])) : terminator.edges[0];
  if (!successor) return false;
  edge.args = successor.args.map(passed);
  edge.to = successor.to;
  return true;
}

/** The empty blocks whose parameters are used in other blocks. Bypassing one would break dominance. */
function blocksWithEscapingParams(fn: Func, empty: readonly Block[]): Set<Block> {
  const definedIn = new MarkMap<Block>();
  for (const block of empty) for (const param of block.params) definedIn.set(param, block);
  const pinned = new Set<Block>();
  if (empty.every(({ params }) => params.length === 0)) return pinned;
  for (const block of fn.blocks) {
    forEachOperandList(block, (operands) => {
      for (let i = 0; i < operands.length; i++) {
        const definition = definedIn.get(operands[i]);
        if (definition && definition !== block) pinned.add(definition);
      }
    });
  }
  return pinned;
}
