// Poisoning, which shows what the host has stored through a plain pointer. Words that hold nothing yet are filled
// with a pattern, and one that still has it later has not been written.

import type { ToolMemory } from "../../../runtime/device.ts";
import type { ByteRange } from "../../check/kernel-checks.ts";

/** A signalling NaN as a `float`, and no likely integer, text or half of a pointer. Only random bits may equal it. */
const POISON = 0x7fa5c3d9;
/** The highest accepted probability that random data is taken for poison. */
const MAX_CHANCE = 1e-6;

/** Whole words of an allocation. */
export class PoisonedRange {
  readonly start: number;
  readonly end: number;
  private readonly memory: ToolMemory;
  private readonly address: bigint;
  private readonly saved: Int32Array | undefined;

  /** Poisons the whole words in `range` of the allocation at `base`. `saves` lets `restore` undo that. */
  constructor(memory: ToolMemory, base: bigint, range: ByteRange, saves: boolean) {
    this.start = 4 * Math.ceil(range.start / 4);
    this.end = Math.max(this.start, 4 * Math.floor(range.end / 4));
    this.memory = memory;
    this.address = base + BigInt(this.start);
    this.saved = saves ? this.read() : undefined;
    this.write(new Int32Array((this.end - this.start) / 4).fill(POISON));
  }

  /** Gives the parts that are still poisoned, in order. */
  findUnwritten(words = this.read()): ByteRange[] {
    const ranges: ByteRange[] = [];
    let count = 0;
    for (let first = words.indexOf(POISON), end = 0; first >= 0; first = words.indexOf(POISON, end)) {
      for (end = first; words[end] === POISON; end++) count++;
      ranges.push({ start: this.start + 4 * first, end: this.start + 4 * end });
    }
    const mayBeChance = (words.length / 2 ** 32) ** count > MAX_CHANCE;
    const isUnlikely = ({ start, end }: ByteRange): boolean =>
      end - start > 4 || start === this.start || end === this.end;
    return mayBeChance ? ranges.filter(isUnlikely) : ranges;
  }

  /** As `findUnwritten`, and gives those parts their earlier contents. Nothing else may be storing to the range. */
  restore(): ByteRange[] {
    const words = this.read();
    const ranges = this.findUnwritten(words);
    if (ranges.length === 0 || !this.saved) return ranges;
    for (const { start, end } of ranges) {
      const first = (start - this.start) / 4;
      words.set(this.saved.subarray(first, (end - this.start) / 4), first);
    }
    this.write(words);
    return ranges;
  }

  private read(): Int32Array {
    return new Int32Array(this.memory.read(this.address, this.end - this.start).buffer);
  }

  private write(words: Int32Array): void {
    this.memory.write(this.address, new Uint8Array(words.buffer));
  }
}
