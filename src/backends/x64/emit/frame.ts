// The layout of a frame. From high addresses to low:
//
//   the caller's outgoing arguments | return address | saved registers | padding | stack slots | outgoing arguments
//
// The stack pointer is aligned for the widest vector at every call.

import { alignUp } from "../../../ir/core/launch-block.ts";
import { defined } from "../../../support/assert.ts";
import type { Allocation } from "../../machine/allocate/allocate.ts";
import type { Label } from "../../machine/emit/code-buffer.ts";
import { ARGUMENT_BYTES } from "../../machine/emit/module.ts";
import { GENERAL, type VirtualRegister } from "../../machine/function.ts";
import { laneNumbers } from "../../machine/legalise/expand.ts";
import type { Assembler } from "../encode/assembler.ts";
import { encodingOf } from "../encode/encodings.ts";
import { type Memory, memoryAt, RBP, RCX, RDI, RDX, RSI, RSP } from "../encode/operands.ts";

const STACK_ALIGN_BYTES = 64;
const SYSTEM_V_ARGUMENTS = [RDI, RSI, RDX, RCX];
/** The return address, rbp, the padding, and the arguments. */
const THUNK_STACK_BYTES = 16 + 2 * STACK_ALIGN_BYTES;

export class Frame {
  /** From the stack pointer in the body to the incoming arguments. */
  readonly sizeBytes: number;
  private readonly saved: readonly number[];
  private readonly reservedBytes: number;
  private readonly slotsOffset: number;
  private readonly allocation: Allocation;

  /** `outgoingCount` is the most argument slots that a call needs. */
  constructor(allocation: Allocation, outgoingCount: number) {
    this.allocation = allocation;
    this.saved = laneNumbers(16).filter((register) => allocation.usedRegisters[GENERAL] & (1 << register));
    this.slotsOffset = alignUp(ARGUMENT_BYTES * outgoingCount, STACK_ALIGN_BYTES);
    const pushedBytes = 8 * (1 + this.saved.length);
    const ownBytes = this.slotsOffset + allocation.slots.sizeBytes;
    this.sizeBytes = ownBytes === 0 ? pushedBytes : alignUp(ownBytes + pushedBytes, STACK_ALIGN_BYTES);
    this.reservedBytes = this.sizeBytes - pushedBytes;
  }

  slotOf(value: VirtualRegister): Memory {
    return memoryAt(RSP, this.slotsOffset + defined(this.allocation.slots.offsets.get(value), "a stack slot"));
  }

  emitPrologue(assembler: Assembler): void {
    for (const register of this.saved) assembler.emit(encodingOf("push"), 8, [register]);
    if (this.reservedBytes > 0) assembler.emit(encodingOf("add.imm"), 8, [RSP, -this.reservedBytes]);
  }

  emitEpilogue(assembler: Assembler): void {
    if (this.reservedBytes > 0) assembler.emit(encodingOf("add.imm"), 8, [RSP, this.reservedBytes]);
    for (const register of this.saved.toReversed()) assembler.emit(encodingOf("pop"), 8, [register]);
    assembler.emit(encodingOf("ret"), 4, []);
  }
}

/** Adapts a call by the System V convention, with up to four integer arguments, and returns the bytes of stack used. */
export function emitEntryThunk(assembler: Assembler, entry: Label): number {
  const emit = (name: string, ...operands: (number | Memory)[]): void => assembler.emit(encodingOf(name), 8, operands);
  emit("push", RBP);
  emit("mov", RBP, RSP);
  emit("and.imm", RSP, -STACK_ALIGN_BYTES);
  emit("add.imm", RSP, -STACK_ALIGN_BYTES);
  for (const [index, register] of SYSTEM_V_ARGUMENTS.entries())
    emit("mov.store", memoryAt(RSP, ARGUMENT_BYTES * index), register);
  assembler.call(entry);
  // Otherwise the host's SSE code would be slowed by the dirty upper halves.
  emit("vzeroupper");
  emit("mov", RSP, RBP);
  emit("pop", RBP);
  emit("ret");
  return THUNK_STACK_BYTES;
}
