// Copies of IR, for passes that duplicate code and pipelines that must not edit their input.

import { reversePostorder } from "../analysis/cfg.ts";
import { MarkMap } from "./mark-map.ts";
import {
  type Block,
  createBlock,
  createTerminator,
  createValue,
  type Func,
  type Value,
  type Variable,
} from "./module.ts";

/** The same operation on other operands. */
export function cloneInst(inst: Value, args: Value[], type = inst.type): Value {
  return createValue(inst.op, type, args, inst.attr, inst.location);
}

/** Copies blocks, which must be in reverse postorder. An operand or target from outside them is kept. */
export function cloneBlocks(blocks: readonly Block[]): Map<Block, Block> {
  const values = new MarkMap<Value>();
  const copies = new Map<Block, Block>();
  for (const block of blocks) {
    const copy = createBlock(block.params.map((param) => param.type));
    copy.unroll = block.unroll;
    for (let i = 0; i < block.params.length; i++) values.set(block.params[i], copy.params[i]);
    copies.set(block, copy);
  }
  const mapped = (value: Value): Value => values.get(value) ?? value;
  for (const [block, copy] of copies) {
    for (const inst of block.insts) {
      const clone = cloneInst(inst, inst.args.map(mapped));
      values.set(inst, clone);
      copy.insts.push(clone);
    }
    const { kind, args, edges, location, cases } = block.terminator;
    const copiedEdges = edges.map((edge) => ({ to: copies.get(edge.to) ?? edge.to, args: edge.args.map(mapped) }));
    copy.terminator = createTerminator(kind, args.map(mapped), copiedEdges, location, cases);
  }
  return copies;
}

/** A copy with private variables of its own. It calls the same functions. */
export function cloneFunc(fn: Func): Func {
  const blocks = fn.blocks.length === 0 ? [] : [...cloneBlocks(reversePostorder(fn)).values()];
  const variables = new Map<Variable, Variable>(fn.variables.map((variable) => [variable, { ...variable }]));
  for (const block of blocks) {
    for (const inst of block.insts) {
      if (inst.op === "address" || inst.op === "declare") inst.attr = variables.get(inst.attr) ?? inst.attr;
    }
  }
  return { ...fn, paramTypes: [...fn.paramTypes], blocks, variables: [...variables.values()] };
}
