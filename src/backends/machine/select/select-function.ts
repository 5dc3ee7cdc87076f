// Instruction selection: from a legalised function to machine IR, by pattern matching in one walk.
//
// The walk runs backwards, as in Cranelift. A pattern asks for the registers of the operands that it does not
// absorb, and an instruction without side effects is selected only if something has asked for its register.

import type { Block, Value } from "../../../ir/core/module.ts";
import type { Type } from "../../../ir/core/types.ts";
import { defined } from "../../../support/assert.ts";
import { type MachineFunction, type MachineInst, NONE, type VirtualRegister } from "../function.ts";
import { hasSideEffect, type Selection } from "./selection.ts";

/** Each adds instructions to the selection's `sequence`. */
export interface Patterns<S> {
  /** Returns the register of the result, or NONE. */
  inst(select: S, inst: Value): VirtualRegister;
  terminator(select: S, block: Block): void;
  /** Loads a parameter of the function. */
  parameter(select: S, type: Type, index: number): VirtualRegister;
  /** The register to pass to a parameter of a block. */
  edgeArgument(select: S, arg: Value): VirtualRegister;
  copy(select: S, target: VirtualRegister, source: VirtualRegister): void;
}

export function selectFunction<I extends MachineInst, S extends Selection<I>>(
  select: S,
  patterns: Patterns<S>,
): MachineFunction<I> {
  const { blocks } = select.placement;
  for (const block of [...blocks.keys()].reverse()) selectBlock<I, S>(select, patterns, block);
  return { blocks: [...blocks.values()], registers: select.registers };
}

function selectBlock<I extends MachineInst, S extends Selection<I>>(
  select: S,
  patterns: Patterns<S>,
  block: Block,
): void {
  const { blocks } = select.placement;
  const machineBlock = defined(blocks.get(block));
  const reversed: I[] = [];
  const addBundle = (): void => {
    for (let i = select.sequence.length - 1; i >= 0; i--) {
      select.sequence[i].isBundled = i > 0;
      reversed.push(select.sequence[i]);
    }
  };
  const define = (value: Value, emit: () => VirtualRegister): void => {
    const demanded = select.demandedRegister(value);
    if (demanded === NONE && !hasSideEffect(value)) return;
    select.begin(block, value);
    const result = emit();
    const last = select.sequence.at(-1);
    const isAlike = demanded !== NONE && select.registers[result] === select.registers[demanded];
    if (isAlike && last?.result === result) last.result = demanded;
    else if (demanded !== NONE) patterns.copy(select, demanded, result);
    if (hasSideEffect(value) && last) last.effect = "writes";
    addBundle();
  };

  select.begin(block);
  machineBlock.edges = block.terminator.edges.map(({ to, args }) => ({
    to: defined(blocks.get(to)),
    args: args.map((arg) => patterns.edgeArgument(select, arg)),
    moves: [],
  }));
  patterns.terminator(select, block);
  addBundle();
  for (const inst of block.insts.toReversed()) define(inst, () => patterns.inst(select, inst));
  if (machineBlock.index > 0) machineBlock.params = block.params.map((param) => select.register(param));
  else
    for (const [index, param] of block.params.entries())
      define(param, () => patterns.parameter(select, param.type, index));
  machineBlock.insts = reversed.reverse();
}
