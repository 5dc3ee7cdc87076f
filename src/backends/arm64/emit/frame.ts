// The layout of a frame. From high addresses to low:
//
//   the caller's outgoing arguments | saved registers | stack slots | outgoing arguments
//
// The stack pointer is always a multiple of 16, so registers are saved in pairs.

import { alignUp } from "../../../ir/core/launch-block.ts";
import { defined } from "../../../support/assert.ts";
import type { Label } from "../../machine/emit/code-buffer.ts";
import { type AllocatedFunction, ARGUMENT_BYTES } from "../../machine/emit/module.ts";
import { GENERAL, type VirtualRegister } from "../../machine/function.ts";
import { laneNumbers } from "../../machine/legalise/expand.ts";
import { type Assembler, fitsImm12 } from "../encode/assembler.ts";
import { FRAME_POINTER, LINK_REGISTER, SCRATCH, STACK_POINTER, ZERO_REGISTER } from "../encode/operands.ts";

const PAIR_BYTES = 16;

export class Frame {
  /** From the stack pointer in the body to the incoming arguments. */
  readonly sizeBytes: number;
  private readonly saved: readonly number[][];
  private readonly reservedBytes: number;
  private readonly slotsOffset: number;
  private readonly slotOffsets: ReadonlyMap<VirtualRegister, number>;

  constructor({ usedRegisters, slots, outgoingCount }: AllocatedFunction<unknown>) {
    const used = laneNumbers(LINK_REGISTER).filter((register) => usedRegisters[GENERAL] & (1 << register));
    this.saved = pairsOf(outgoingCount > 0 ? [...used, LINK_REGISTER] : used);
    this.slotOffsets = slots.offsets;
    this.slotsOffset = alignUp(ARGUMENT_BYTES * outgoingCount, PAIR_BYTES);
    this.reservedBytes = alignUp(this.slotsOffset + slots.sizeBytes, PAIR_BYTES);
    this.sizeBytes = this.reservedBytes + PAIR_BYTES * this.saved.length;
  }

  /** From the stack pointer. */
  offsetOf(value: VirtualRegister): number {
    return this.slotsOffset + defined(this.slotOffsets.get(value), "a stack slot");
  }

  emitPrologue(assembler: Assembler): void {
    for (const pair of this.saved) assembler.emit("push", 8, pair);
    moveStackPointer(assembler, -this.reservedBytes);
  }

  emitEpilogue(assembler: Assembler): void {
    moveStackPointer(assembler, this.reservedBytes);
    for (const pair of this.saved.toReversed()) assembler.emit("pop", 8, pair);
    assembler.emit("ret", 4);
  }
}

/** By the AAPCS64, the four arguments come in x0 to x3, and the low halves of v8 to v15 must be kept. */
export function emitEntryThunk(assembler: Assembler, entry: Label): number {
  const [kept, passed] = [pairsOf(laneNumbers(8, 8)), pairsOf(laneNumbers(4))];
  assembler.emit("push", 8, [FRAME_POINTER, LINK_REGISTER]);
  assembler.emit("mov.sp", 8, [FRAME_POINTER]);
  for (const pair of kept) assembler.emit("v.push", 8, pair);
  for (const pair of passed.toReversed()) assembler.emit("push", 8, pair);
  assembler.call(entry);
  moveStackPointer(assembler, PAIR_BYTES * passed.length);
  for (const pair of kept.toReversed()) assembler.emit("v.pop", 8, pair);
  assembler.emit("pop", 8, [FRAME_POINTER, LINK_REGISTER]);
  assembler.emit("ret", 4);
  return PAIR_BYTES * (1 + kept.length + passed.length);
}

function pairsOf(registers: readonly number[]): number[][] {
  return registers.flatMap((register, index) =>
    index % 2 === 0 ? [[register, registers[index + 1] ?? ZERO_REGISTER]] : [],
  );
}

function moveStackPointer(assembler: Assembler, bytes: number): void {
  if (bytes === 0) return;
  if (fitsImm12(Math.abs(bytes))) {
    assembler.emit(bytes < 0 ? "sub.imm" : "add.imm", 8, [STACK_POINTER, STACK_POINTER], Math.abs(bytes));
  } else {
    assembler.moveImmediate(SCRATCH, BigInt(bytes));
    assembler.emit("add.sp", 8, [SCRATCH]);
  }
}
