// Encodes instructions by their rows in encodings.ts, and resolves labels. It also expands what does not fit one
// instruction: large constants, large offsets, and branches that are out of range.

import { assert } from "../../../support/assert.ts";
import { CodeBuffer, type Label } from "../../machine/emit/code-buffer.ts";
import { type Encoding, encodingOf, formatInstruction } from "./encodings.ts";
import { encodeBitmask, IMMEDIATE_KINDS, negate, SCRATCH, ZERO_REGISTER } from "./operands.ts";

export const INSTRUCTION_BYTES = 4;

/** The instructions that name a label, and so have no row. */
const [B, BL, ADRP] = [0x14000000, 0x94000000, 0x90000000];
const NOP = 0xd503201f;

const CONDITIONAL_RANGE_BYTES = 2 ** 20;
const JUMP_RANGE_BYTES = 2 ** 27;
/** What `adrp` counts in, whatever the size of the system's pages. */
const PAGE_BYTES = 4096;

/** Gives the bits to add to the instruction at `from`, which refers to `to`. */
type Relocation = (from: number, to: number) => number;

const jumpDistance: Relocation = (from, to) => {
  assert(Math.abs(to - from) < JUMP_RANGE_BYTES, "a kernel has more than 128 MiB of code");
  return ((to - from) >> 2) & 0x3ffffff;
};
const branchDistance: Relocation = (from, to) => IMMEDIATE_KINDS.distance.encode(to - from, 4);
const pageDistance: Relocation = (from, to) => {
  const pages = Math.floor(to / PAGE_BYTES) - Math.floor(from / PAGE_BYTES);
  return ((pages & 3) << 29) | (((pages >> 2) & 0x7ffff) << 5);
};

interface Fixup {
  readonly offset: number;
  readonly label: Label;
  readonly relocation: Relocation;
}

export const fitsImm12 = (value: number): boolean => value >= 0 && value < 4096;

export const fitsScaled = (offset: number, sizeBytes: number): boolean =>
  offset % sizeBytes === 0 && fitsImm12(offset / sizeBytes);

/** Whether one load or store can add this to its base. */
export function fitsOffset(offset: number, sizeBytes: number): boolean {
  return fitsScaled(offset, sizeBytes) || (offset >= -256 && offset < 256);
}

export class Assembler extends CodeBuffer {
  private readonly fixups: Fixup[] = [];
  private hasFarBranches = false;

  emit(name: string, sizeBytes: number, registers: readonly number[] = [], ...immediates: number[]): void {
    this.encode(encodingOf(name, sizeBytes), registers, immediates);
  }

  encode(encoding: Encoding, registers: readonly number[], immediates: readonly number[]): void {
    this.lines?.push(`  ${formatInstruction(encoding, registers, immediates)}`);
    const { sizeBytes } = encoding;
    let { word } = encoding;
    for (let i = 0; i < registers.length; i++) word |= encoding.registers[i].encode(registers[i], sizeBytes);
    for (let i = 0; i < immediates.length; i++) word |= encoding.immediates[i].encode(immediates[i], sizeBytes);
    this.integer(word, INSTRUCTION_BYTES);
  }

  /** Like `access` and `loadConstant`, it leaves the flags alone. */
  moveImmediate(register: number, value: bigint): void {
    const size = value === BigInt.asUintN(32, value) ? 4 : 8;
    const halfwords = [0, 16, 32, 48]
      .slice(0, size / 2)
      .map((shift) => ({ shift, bits: Number((value >> BigInt(shift)) & 0xffffn) }));
    const [unlikeZeros, unlikeOnes] = [0, 0xffff].map((fill) => halfwords.filter(({ bits }) => bits !== fill));
    const isInverted = unlikeOnes.length < unlikeZeros.length;
    const [first = halfwords[0], ...rest] = isInverted ? unlikeOnes : unlikeZeros;
    const bitmask = rest.length > 0 ? encodeBitmask(value, size) : undefined;
    if (bitmask !== undefined) {
      this.emit("or.imm", size, [register, ZERO_REGISTER], bitmask);
      return;
    }
    this.emit(
      isInverted ? "movn" : "movz",
      size,
      [register],
      isInverted ? first.bits ^ 0xffff : first.bits,
      first.shift,
    );
    for (const { bits, shift } of rest) this.emit("movk", size, [register], bits, shift);
  }

  /** A load or store at any offset from `base`. */
  access(name: string, sizeBytes: number, register: number, base: number, offset: number): void {
    if (fitsOffset(offset, sizeBytes)) {
      this.emit(fitsScaled(offset, sizeBytes) ? name : `${name}.unscaled`, sizeBytes, [register, base], offset);
    } else {
      this.moveImmediate(SCRATCH, BigInt(offset));
      this.emit(`${name}.lsl`, sizeBytes, [register, base, SCRATCH], 0);
    }
  }

  /** Loads a vector register from a label that is aligned for its 16 bytes. */
  loadConstant(register: number, label: Label): void {
    this.refer(`adrp x${SCRATCH}, ${label.name}`, ADRP | SCRATCH, label, pageDistance);
    const { word, registers, immediates } = encodingOf("v.ldr", 16);
    const load = word | registers[0].encode(register, 16) | registers[1].encode(SCRATCH, 16);
    const offsetInPage: Relocation = (_, to) => immediates[0].encode(to % PAGE_BYTES, 16);
    this.refer(`ldr q${register}, [x${SCRATCH}, :lo12:${label.name}]`, load, label, offsetInPage);
  }

  jump(label: Label): void {
    this.refer(`b ${label.name}`, B, label, jumpDistance);
  }

  call(label: Label): void {
    this.refer(`bl ${label.name}`, BL, label, jumpDistance);
  }

  /** Only within `withBranchesInRange`. */
  jumpIf(condition: number, label: Label): void {
    if (this.hasFarBranches) {
      this.emit("b.cond", 4, [], negate(condition), 2 * INSTRUCTION_BYTES);
      this.jump(label);
      return;
    }
    const { word, immediates } = encodingOf("b.cond", 4);
    const text = `b.${immediates[0].format(condition, 4)} ${label.name}`;
    this.refer(text, word | immediates[0].encode(condition, 4), label, branchDistance);
  }

  /**
   * Branch relaxation. If what `emit` adds is longer than a conditional branch can reach, it is discarded and emitted
   * again, with each such branch inverted to skip a jump. So `emit` must make its own labels.
   */
  withBranchesInRange(emit: () => void): void {
    const [start, fixupCount, lineCount] = [this.offset, this.fixups.length, this.lines?.length ?? 0];
    emit();
    if (this.offset - start < CONDITIONAL_RANGE_BYTES) return;
    this.offset = start;
    this.fixups.length = fixupCount;
    this.lines?.splice(lineCount);
    this.hasFarBranches = true;
    emit();
    this.hasFarBranches = false;
  }

  finish(): Uint8Array<ArrayBuffer> {
    const view = new DataView(this.bytes.buffer);
    for (const { offset, label, relocation } of this.fixups) {
      assert(label.offset >= 0, `${label.name} is not bound`);
      view.setInt32(offset, view.getInt32(offset, true) | relocation(offset, label.offset), true);
    }
    return this.bytes.slice(0, this.offset);
  }

  protected noOperation(): void {
    this.integer(NOP, INSTRUCTION_BYTES);
  }

  private refer(text: string, word: number, label: Label, relocation: Relocation): void {
    this.lines?.push(`  ${text}`);
    this.fixups.push({ offset: this.offset, label, relocation });
    this.integer(word, INSTRUCTION_BYTES);
  }
}
