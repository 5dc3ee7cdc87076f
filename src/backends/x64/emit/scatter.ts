// Emits a scatter whose lanes are all active as one scalar store for each. On AMD's processors that takes about half the
// time of `vpscatter`. Expanding it after register allocation keeps a kernel with hundreds of scatters quick to compile.
//
// The indices and the values go through the System V red zone, the 128 bytes below the stack pointer that signal
// handlers leave alone.

import type { Assembler } from "../encode/assembler.ts";
import { encodingOf } from "../encode/encodings.ts";
import { type Memory, memoryAt, type Operand, RAX, RDX, RSP } from "../encode/operands.ts";
import type { ScatterLanes } from "../instruction.ts";

const RED_ZONE = { indices: -128, values: -64 };

/** The index of `address` is a vector register. It overwrites rax and rdx. */
export function scatterByLanes(assembler: Assembler, lanes: ScatterLanes, address: Memory, values: Operand): void {
  const emit = (name: string, sizeBytes: number, ...operands: Operand[]): void =>
    assembler.emit(encodingOf(name), sizeBytes, operands);
  const { count, indexBytes, valueBytes } = lanes;
  emit("vmovups.store", count * indexBytes, memoryAt(RSP, RED_ZONE.indices), address.index);
  emit("vmovups.store", count * valueBytes, memoryAt(RSP, RED_ZONE.values), values);
  const target = { ...address, index: RAX };
  for (let lane = 0; lane < count; lane++) {
    emit(indexBytes === 4 ? "movsxd" : "mov", 8, RAX, memoryAt(RSP, RED_ZONE.indices + lane * indexBytes));
    emit("mov", valueBytes, RDX, memoryAt(RSP, RED_ZONE.values + lane * valueBytes));
    emit("mov.store", valueBytes, target, RDX);
  }
}
