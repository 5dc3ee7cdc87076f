// Tree-height reduction: reorders a tree of one associative integer operation so that the operand that is ready last is
// combined last. Hashes and ciphers are bound by the latency of such trees, as in `h + sigma(e) + choose(e) + k + w`.
// Needs: machine form. Simplifying afterwards would move the constants back to the end.
// Gives: the same number of instructions, with a critical path in each block that is no longer.
// Keeps: the control-flow graph, and machine form.

import { forEachOperandList } from "../../ir/analysis/cfg.ts";
import { MarkMap } from "../../ir/core/mark-map.ts";
import { type Block, createValue, type Func, isLiteral, type Value } from "../../ir/core/module.ts";
import { I64 } from "../../ir/core/types.ts";

/** Reordering a longer sum would keep too many of its operands in registers. */
const MAX_LEAVES = 8;
const LOAD_LATENCY = 4;

interface Node {
  readonly block: Block;
  readonly position: number;
  uses: number;
  /** Its only user continues its tree. */
  isInner: boolean;
  /** The length of the longest chain in the block that ends with it. */
  height: number;
}

/** A scalar `i64` sum is an address, which has been arranged for the addressing modes. */
function isAssociative({ op, type }: Value): boolean {
  return type.bits >= 32 && (op === "xor" || op === "or" || op === "and" || (op === "add" && type !== I64));
}

export function reduceHeight(fn: Func): void {
  const nodes = new MarkMap<Node>();
  for (const block of fn.blocks) {
    for (const [position, inst] of block.insts.entries()) {
      nodes.set(inst, { block, position, uses: 0, isInner: false, height: 0 });
    }
  }
  const countUses = (operands: readonly Value[]): void => {
    for (const operand of operands) {
      const node = nodes.get(operand);
      if (node) node.uses++;
    }
  };
  for (const block of fn.blocks) forEachOperandList(block, countUses);
  for (const block of fn.blocks) reduceInBlock(block, nodes);
}

function reduceInBlock(block: Block, nodes: MarkMap<Node>): void {
  const nodeOf = (value: Value): Node | undefined => {
    const node = nodes.get(value);
    return node?.block === block ? node : undefined;
  };
  // A parameter may carry the critical path around a loop, so it counts as later than a value from outside.
  const heightOf = (value: Value): number =>
    nodeOf(value)?.height ?? (isLiteral(value) ? -2 : value.op === "param" ? 0 : -1);
  const positionOf = (value: Value): number => nodeOf(value)?.position ?? -1;

  for (const inst of block.insts) {
    if (!isAssociative(inst)) continue;
    for (const arg of inst.args) {
      const node = arg.op === inst.op && nodeOf(arg);
      if (node) node.isInner = node.uses === 1;
    }
  }
  /** What takes the place of each instruction of a tree that has been reordered. */
  const replacements = new Map<Value, Value[]>();
  for (const root of block.insts) {
    const node = nodeOf(root) as Node;
    for (const arg of root.args) node.height = Math.max(node.height, heightOf(arg));
    node.height += root.op === "load" ? LOAD_LATENCY : 1;
    if (node.isInner || !isAssociative(root)) continue;

    const inner = [root];
    const leaves: Value[] = [];
    for (let i = 0; i < inner.length && i < MAX_LEAVES; i++) {
      for (const arg of inner[i].args) (nodeOf(arg)?.isInner ? inner : leaves).push(arg);
    }
    if (inner.length < 2 || inner.length >= MAX_LEAVES) continue;
    leaves.sort((a, b) => heightOf(a) - heightOf(b));
    const height = leaves.map(heightOf).reduce((sum, next) => Math.max(sum, next) + 1);
    if (height >= node.height) continue;

    // Each step stays where an old one was, or as soon after as its operand allows, so that live ranges hardly change.
    node.height = height;
    inner.sort((a, b) => positionOf(a) - positionOf(b));
    for (const old of inner) replacements.set(old, []);
    let [sum, slot] = [leaves[0], 0];
    for (const [step, leaf] of leaves.slice(1).entries()) {
      slot = Math.max(slot, step);
      while (positionOf(inner[slot]) < Math.max(positionOf(leaf), positionOf(leaves[0]))) slot++;
      const args = isLiteral(sum) ? [leaf, sum] : [sum, leaf];
      const isLast = step === inner.length - 1;
      if (isLast) root.args = args;
      sum = isLast ? root : createValue(root.op, root.type, args, undefined, root.location);
      replacements.get(inner[slot])?.push(sum);
    }
  }
  if (replacements.size > 0) block.insts = block.insts.flatMap((inst) => replacements.get(inst) ?? inst);
}
