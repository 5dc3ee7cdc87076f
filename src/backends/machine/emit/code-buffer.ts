// What every assembler has: the bytes so far, their listing, and labels.

export interface Label {
  readonly name: string;
  /** -1 until it is bound. */
  offset: number;
}

export abstract class CodeBuffer {
  /** The lines of the listing, if one was asked for. */
  readonly lines: string[] | undefined;
  offset = 0;
  protected bytes = new Uint8Array(4096);

  constructor(lists: boolean) {
    this.lines = lists ? [] : undefined;
  }

  bind(label: Label): void {
    this.lines?.push(`${label.name}:`);
    label.offset = this.offset;
  }

  /** The padding may be executed. */
  align(alignBytes: number): void {
    this.lines?.push(`  .balign ${alignBytes}`);
    while (this.offset % alignBytes !== 0) this.noOperation(alignBytes - (this.offset % alignBytes));
  }

  data(bytes: Uint8Array): void {
    this.lines?.push(`  .byte ${bytes.join(", ")}`);
    for (const byte of bytes) this.byte(byte);
  }

  /** Adds one instruction that does nothing. */
  protected abstract noOperation(maxBytes: number): void;

  protected integer(value: number, sizeBytes: number): void {
    for (let shift = 0; shift < 8 * sizeBytes; shift += 8) this.byte(value >> shift);
  }

  protected byte(value: number): void {
    if (this.offset === this.bytes.length) {
      const larger = new Uint8Array(2 * this.offset);
      larger.set(this.bytes);
      this.bytes = larger;
    }
    this.bytes[this.offset++] = value;
  }
}
