// The constants that code reads from memory. They follow the code, each aligned for its size.

import type { CodeBuffer, Label } from "./code-buffer.ts";

export class ConstantPool {
  private readonly entries = new Map<string, { readonly label: Label; readonly bytes: Uint8Array }>();

  /** Where `period` is, repeated until it fills `sizeBytes`. */
  labelOf(period: Uint8Array, sizeBytes: number): Label {
    const key = `${sizeBytes} ${period}`;
    let entry = this.entries.get(key);
    if (!entry) {
      const bytes = new Uint8Array(sizeBytes).map((_, index) => period[index % period.length]);
      entry = { label: { name: `.Lconstant${this.entries.size}`, offset: -1 }, bytes };
      this.entries.set(key, entry);
    }
    return entry.label;
  }

  emit(code: CodeBuffer): void {
    const largestFirst = [...this.entries.values()].sort((a, b) => b.bytes.length - a.bytes.length);
    if (largestFirst.length > 0) code.align(64);
    for (const { label, bytes } of largestFirst) {
      code.bind(label);
      code.data(bytes);
    }
  }
}
