// The constants that code reads from memory. They follow the code, each aligned for its size.

import type { Assembler } from "../encode/assembler.ts";
import { type Label, type Memory, memoryAt, NO_REGISTER } from "../encode/operands.ts";

export class ConstantPool {
  private readonly entries = new Map<string, { readonly label: Label; readonly bytes: Uint8Array }>();

  /** An operand that reads `period`, repeated until it fills `sizeBytes`. */
  operand(period: Uint8Array, sizeBytes: number, isBroadcast = false): Memory {
    const key = `${sizeBytes} ${period}`;
    let entry = this.entries.get(key);
    if (!entry) {
      const bytes = new Uint8Array(sizeBytes).map((_, index) => period[index % period.length]);
      entry = { label: { name: `.Lconstant${this.entries.size}`, offset: -1 }, bytes };
      this.entries.set(key, entry);
    }
    return { ...memoryAt(NO_REGISTER, 0), label: entry.label, isBroadcast };
  }

  emit(assembler: Assembler): void {
    const largestFirst = [...this.entries.values()].sort((a, b) => b.bytes.length - a.bytes.length);
    if (largestFirst.length > 0) assembler.align(64);
    for (const { label, bytes } of largestFirst) {
      assembler.bind(label);
      assembler.data(bytes);
    }
  }
}
