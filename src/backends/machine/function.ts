// Machine IR: one target's instructions, in SSA form over virtual registers. Instruction selection makes it, and
// register allocation reads only the constraints declared here, so the allocator serves any instruction set.

import type { Effect } from "../../ir/core/ops.ts";

export type VirtualRegister = number;
/** No virtual register. */
export const NONE = -1;

/** The register classes that every target has. Vector registers also hold scalar floats. */
export const GENERAL = 0;
export const VECTOR = 1;

/** `REGISTERS_PER_CLASS * class + number`, or `IN_MEMORY`. */
export type Location = number;
export const REGISTERS_PER_CLASS = 32;
/** The value is in its stack slot or, if it is a constant, in the constant pool. */
export const IN_MEMORY = -1;

export interface VirtualRegisterInfo {
  readonly registerClass: number;
  readonly sizeBytes: number;
  /** A constant has no defining instruction. It is rematerialised wherever it is needed, and is never spilled. */
  readonly constant: Uint8Array | undefined;
}

/** `reusable`, `foldable` and `memoryOnly` are bit masks over `operands`. */
export interface MachineInst {
  /** Each target has its own forms. A terminator's is its kind in the IR. */
  readonly form: string;
  result: VirtualRegister;
  /** A scratch register, distinct from those of the operands and the result, or NONE. */
  readonly temporary: VirtualRegister;
  readonly operands: readonly VirtualRegister[];
  /** The operands whose register the result may take, if this is their last use. */
  readonly reusable: number;
  /** It is a two-address instruction, which needs a copy first unless the result takes such a register. */
  readonly isDestructive: boolean;
  /** The operands that it can read from memory, one at most. */
  readonly foldable: number;
  /** The operands that it reads only from memory. */
  readonly memoryOnly: number;
  /** For each class, a mask of the registers that it overwrites. No operand or result is put in one. */
  readonly clobbers: readonly number[] | undefined;
  effect: Effect;
  /** It must directly follow the instruction before it, as one that reads the processor's flags does. */
  isBundled: boolean;
  // Register allocation fills these in.
  resultLocation: Location;
  temporaryLocation: Location;
  readonly locations: Location[];
}

/** A copy, spill or reload. It does not change the processor's flags. */
export interface Move {
  readonly source: VirtualRegister;
  readonly from: Location;
  readonly target: VirtualRegister;
  readonly to: Location;
}

export interface MachineEdge<I> {
  readonly to: MachineBlock<I>;
  readonly args: readonly VirtualRegister[];
  /** From register allocation: what runs when the edge is taken. */
  moves: Move[];
}

export interface MachineBlock<I> {
  /** The block's index in `MachineFunction.blocks`. */
  readonly index: number;
  readonly loop: MachineLoop | undefined;
  /** An estimate of how often it runs for each call. Always above 0. */
  readonly frequency: number;
  params: VirtualRegister[];
  /** The last one picks an edge or leaves the function, and has no operands. */
  insts: I[];
  edges: MachineEdge<I>[];
  /** From register allocation: the instructions, with the moves between them. */
  code: (I | Move)[];
}

/** The blocks from index `first`, which is the header, to `last`. */
export interface MachineLoop {
  readonly parent: MachineLoop | undefined;
  readonly first: number;
  last: number;
}

export interface MachineFunction<I> {
  /** Each comes after its dominators, and the blocks of a loop are contiguous. */
  readonly blocks: readonly MachineBlock<I>[];
  readonly registers: VirtualRegisterInfo[];
}

export function isMove<I extends MachineInst>(step: I | Move): step is Move {
  return "source" in step;
}

export function isLoopHeader(block: MachineBlock<unknown>): boolean {
  return block.loop?.first === block.index;
}
