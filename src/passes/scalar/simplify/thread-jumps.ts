// Sends an edge past a block that does nothing but go on, to where it would go on to. A loop's
// header is never passed, since that could give the loop a second entry.

import { forEachOperandList, predecessors, removeUnreachable } from "../../../ir/analysis/cfg.ts";
import type { Block, Edge, Func, Value } from "../../../ir/core/module.ts";
import { edgeTaken, foldTerminator, isConditional } from "../fold/terminators.ts";

/** Needs blocks in reverse postorder. Tells whether it did more than skip empty jumps. */
export function threadJumps(fn: Func): boolean {
  const positions = new Map(fn.blocks.map((block, position) => [block, position]));
  const incoming = predecessors(fn);
  const pinned = blocksWithEscapingParams(fn);
  let redirected = false;
  let decided = false;

  // Going backwards collapses a chain of such blocks in one sweep.
  for (let position = fn.blocks.length - 1; position >= 0; position--) {
    const block = fn.blocks[position];
    const terminator = foldTerminator(block.terminator);
    if (terminator !== block.terminator) decided = true;
    block.terminator = terminator;

    const edges = incoming.get(block) ?? [];
    if (block.insts.length > 0 || terminator.edges.length === 0 || pinned.has(block)) continue;
    if (edges.some(({ from }) => (positions.get(from) ?? 0) >= position)) continue;
    for (const { edge } of edges) {
      if (!redirect(edge, block)) continue;
      redirected = true;
      decided ||= isConditional(terminator);
    }
  }
  if (redirected || decided) removeUnreachable(fn);
  return decided;
}

function redirect(edge: Edge, { params, terminator }: Block): boolean {
  const passed = (value: Value): Value => (value.op === "param" ? (edge.args[params.indexOf(value)] ?? value) : value);
  const onward = isConditional(terminator) ? edgeTaken(terminator, passed(terminator.args[0])) : terminator.edges[0];
  if (!onward) return false;
  edge.args = onward.args.map(passed);
  edge.to = onward.to;
  return true;
}

/** The empty blocks whose parameters another block uses. Every path there must go through them. */
function blocksWithEscapingParams(fn: Func): Set<Block> {
  const homes = new Map<Value, Block>();
  for (const block of fn.blocks) {
    if (block.insts.length === 0) for (const param of block.params) homes.set(param, block);
  }
  const pinned = new Set<Block>();
  if (homes.size === 0) return pinned;
  for (const block of fn.blocks) {
    forEachOperandList(block, (operands) => {
      for (const operand of operands) {
        const home = operand.op === "param" ? homes.get(operand) : undefined;
        if (home && home !== block) pinned.add(home);
      }
    });
  }
  return pinned;
}
