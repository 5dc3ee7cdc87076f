// Trivial phi elimination: replaces a block parameter that only ever receives one value, or that
// receives the same values as another parameter of its block, or the same extension of one value on every
// edge. Dead code elimination then removes the parameter.

import { type IncomingEdge, predecessors } from "../../../ir/analysis/cfg.ts";
import {
  type Block,
  createValue,
  type Func,
  isLiteral,
  sameValue,
  undef,
  type Value,
} from "../../../ir/core/module.ts";
import { applyForwarding, resolve } from "../../../ir/core/rewrite.ts";
import { isExtension } from "../fold/patterns.ts";

/** Each sweep sees through one more level of nested loops. */
const MAX_SWEEPS = 16;

/** Returns whether it found any. */
export function removeRedundantParams(fn: Func): boolean {
  const joins = fn.blocks.filter((block) => block.params.length > 0 && block !== fn.blocks[0]);
  if (joins.length === 0) return false;
  const incoming = predecessors(fn, joins);
  let sweeps = 0;
  for (; sweeps < MAX_SWEEPS; sweeps++) {
    let found = false;
    for (const block of joins) found = forwardParams(block, incoming.get(block) ?? []) || found;
    if (!found) break;
  }
  if (sweeps > 0) applyForwarding(fn);
  return sweeps > 0;
}

function forwardParams(block: Block, edges: readonly IncomingEdge[]): boolean {
  if (edges.length === 0) return false;
  let found = false;
  const byArguments = new Map<number, number>();
  block.params.forEach((param, index) => {
    if (param.forward) return;
    const key = hashArguments(edges, index);
    const earlier = byArguments.get(key);
    const isDuplicate =
      earlier !== undefined &&
      edges.every(({ edge }) => sameValue(resolve(edge.args[earlier]), resolve(edge.args[index])));
    param.forward = isDuplicate
      ? block.params[earlier]
      : (soleArgument(param, index, edges) ?? sinkExtension(block, index, edges));
    if (param.forward) found = true;
    else byArguments.set(key, index);
  });
  return found;
}

/** LLVM's partial redundancy elimination leaves such a parameter, which after a divergent branch would hide an index's shape. */
function sinkExtension(block: Block, index: number, edges: readonly IncomingEdge[]): Value | undefined {
  const first = resolve(edges[0].edge.args[index]);
  if (!isExtension(first)) return undefined;
  const operand = resolve(first.args[0]);
  const isSame = (arg: Value): boolean =>
    arg.op === first.op && arg.attr === first.attr && resolve(arg.args[0]) === operand;
  if (!edges.every(({ edge }) => isSame(resolve(edge.args[index])))) return undefined;
  const extension = createValue(first.op, first.type, [operand], first.attr, first.location);
  block.insts.unshift(extension);
  return extension;
}

function hashArguments(edges: readonly IncomingEdge[], index: number): number {
  let hash = 0;
  for (const { edge } of edges) {
    const arg = resolve(edge.args[index]);
    hash = (hash * 31 + (arg.op === "const" ? Number(arg.attr) : arg.id)) & 0xffffff;
  }
  return hash;
}

/** The only value, other than itself, that a parameter receives, if there is just one. */
export function soleArgument(param: Value, index: number, edges: readonly IncomingEdge[]): Value | undefined {
  let sole: Value | undefined;
  let getsUndef = false;
  for (const { edge } of edges) {
    const arg = resolve(edge.args[index]);
    if (arg.op === "undef") getsUndef = true;
    else if (arg !== param) {
      if (sole && !sameValue(sole, arg)) return undefined;
      sole = arg;
    }
  }
  // If some edge passes `undef`, the other value may not dominate the block, unless it is a literal.
  if (sole) return getsUndef && !isLiteral(sole) ? undefined : sole;
  return undef(param.type);
}
