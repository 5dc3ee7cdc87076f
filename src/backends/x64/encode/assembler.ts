// Encodes instructions by their rows in encodings.ts, and resolves labels.

import { assert } from "../../../support/assert.ts";
import { CodeBuffer, type Label } from "../../machine/emit/code-buffer.ts";
import { CONDITIONS, type Condition, type Encoding, operandBytes } from "./encodings.ts";
import { formatInstruction } from "./listing.ts";
import { type Masking, type Memory, NO_REGISTER, needsEvex, type Operand, RBP, RSP } from "./operands.ts";

const LEGACY_PREFIXES = [0, 0x66, 0xf3, 0xf2];
const ESCAPES = [[], [0x0f], [0x0f, 0x38], [0x0f, 0x3a]];
/** The recommended no-operations, by length. */
const NOPS = [
  "",
  "90",
  "6690",
  "0f1f00",
  "0f1f4000",
  "0f1f440000",
  "660f1f440000",
  "0f1f8000000000",
  "0f1f840000000000",
];

const fitsByte = (value: number): boolean => value >= -128 && value < 128;

/** The 32 bits at `offset` hold a distance from the end of their instruction, to which the label's offset is added. */
interface Fixup {
  readonly offset: number;
  readonly label: Label;
}

/** The register numbers of an instruction, by the field that holds them. `rm` is also a memory operand's base. */
interface Fields {
  reg: number;
  vvvv: number;
  rm: number;
  index: number;
}

export class Assembler extends CodeBuffer {
  private readonly fixups: Fixup[] = [];

  emit(encoding: Encoding, sizeBytes: number, operands: readonly Operand[], masking?: Masking): void {
    this.lines?.push(`  ${formatInstruction(encoding, sizeBytes, operands, masking)}`);
    const fields: Fields = { reg: encoding.extension, vvvv: 0, rm: 0, index: 0 };
    let memory: Memory | undefined;
    let { opcode } = encoding;
    let [immediate, immediateBytes] = [0, 0];
    let hasByteRegister = false;
    for (let i = 0; i < operands.length; i++) {
      const [operand, format] = [operands[i], encoding.operands[i]];
      if (typeof operand !== "number") {
        memory = operand;
        fields.rm = Math.max(0, operand.base);
        fields.index = Math.max(0, operand.index);
      } else if (format.field === "immediate") {
        const isShort = encoding.hasShortForm && fitsByte(operand);
        if (isShort) opcode |= 2;
        [immediate, immediateBytes] = [operand, isShort || format.size === "b" ? 1 : Math.min(4, sizeBytes)];
      } else if (format.field === "is4") {
        [immediate, immediateBytes] = [operand << 4, 1];
      } else {
        fields[format.field === "opcode" ? "rm" : format.field] = operand;
        if (format.field === "opcode") opcode += operand & 7;
        // Without a REX prefix, these numbers would name ah, ch, dh and bh.
        if (format.size === "b" && operand >= RSP) hasByteRegister = true;
      }
    }

    const isEvex = needsEvex(encoding, sizeBytes, operands, masking);
    const w = Number(
      encoding.w === "W1" || (encoding.w === "EW1" && isEvex) || (encoding.w === "WX" && sizeBytes === 8),
    );
    if (isEvex) this.evexPrefix(encoding, sizeBytes, w, fields, memory, masking);
    else if (encoding.hasVex) this.vexPrefix(encoding, sizeBytes, w, fields);
    else this.legacyPrefixes(encoding, sizeBytes, w, fields, hasByteRegister);
    this.byte(opcode);
    if (memory)
      this.address(fields.reg, memory, isEvex ? displacementUnit(encoding, sizeBytes, memory) : 1, immediateBytes);
    else if (encoding.rmIndex >= 0) this.byte(0xc0 | ((fields.reg & 7) << 3) | (fields.rm & 7));
    this.integer(immediate, immediateBytes);
  }

  /** Only a backward jump can be short, as nothing is relaxed afterwards. */
  jump(label: Label, condition?: Condition): void {
    this.lines?.push(`  j${condition ?? "mp"} ${label.name}`);
    const code = condition ? CONDITIONS.indexOf(condition) : 0;
    const distance = label.offset - (this.offset + 2);
    if (label.offset >= 0 && fitsByte(distance)) {
      this.byte(condition ? 0x70 + code : 0xeb);
      this.byte(distance);
      return;
    }
    if (condition) this.byte(0x0f);
    this.byte(condition ? 0x80 + code : 0xe9);
    this.relative(label, 0);
  }

  call(label: Label): void {
    this.lines?.push(`  call ${label.name}`);
    this.byte(0xe8);
    this.relative(label, 0);
  }

  finish(): Uint8Array<ArrayBuffer> {
    const view = new DataView(this.bytes.buffer);
    for (const { offset, label } of this.fixups) {
      assert(label.offset >= 0, `${label.name} is not bound`);
      view.setInt32(offset, view.getInt32(offset, true) + label.offset, true);
    }
    return this.bytes.slice(0, this.offset);
  }

  protected noOperation(maxBytes: number): void {
    const nop = NOPS[Math.min(NOPS.length - 1, maxBytes)];
    for (let at = 0; at < nop.length; at += 2) this.byte(Number.parseInt(nop.slice(at, at + 2), 16));
  }

  private legacyPrefixes(encoding: Encoding, sizeBytes: number, w: number, fields: Fields, needsRex: boolean): void {
    const followsSize = encoding.operands[0]?.size === "x";
    if (encoding.isLocked) this.byte(0xf0);
    if (followsSize && sizeBytes === 2) this.byte(0x66);
    if (encoding.prefix) this.byte(LEGACY_PREFIXES[encoding.prefix]);
    const rex = ((followsSize && sizeBytes === 8 ? 1 : w) << 3) | extensionBits(fields);
    if (rex !== 0 || needsRex) this.byte(0x40 | rex);
    for (const byte of ESCAPES[encoding.map]) this.byte(byte);
  }

  private vexPrefix({ map, prefix, setsL }: Encoding, sizeBytes: number, w: number, fields: Fields): void {
    const extensions = extensionBits(fields);
    const last = ((~fields.vvvv & 15) << 3) | (Number(setsL || sizeBytes === 32) << 2) | prefix;
    if (map === 1 && w === 0 && (extensions & 3) === 0) {
      this.byte(0xc5);
      this.byte(((~extensions & 4) << 5) | last);
      return;
    }
    this.byte(0xc4);
    this.byte(((~extensions & 7) << 5) | map);
    this.byte((w << 7) | last);
  }

  private evexPrefix(
    encoding: Encoding,
    sizeBytes: number,
    w: number,
    fields: Fields,
    memory?: Memory,
    masking?: Masking,
  ): void {
    // The fifth bit of a register in ModRM.rm goes where an index's fourth would, and a vector index's in V'.
    const extensions = extensionBits(fields) | ((fields.rm & 16) >> 3);
    const highV = (fields.vvvv | fields.index) & 16;
    this.byte(0x62);
    this.byte(((~extensions & 7) << 5) | (~fields.reg & 16) | encoding.map);
    this.byte((w << 7) | ((~fields.vvvv & 15) << 3) | 4 | encoding.prefix);
    const modifiers = (masking?.isZeroing ? 0x80 : 0) | (memory?.isBroadcast ? 0x10 : 0);
    this.byte(modifiers | (sizeBytes & 0x60) | (highV ? 0 : 8) | (masking?.register ?? 0));
  }

  /** ModRM, SIB and displacement. EVEX counts a one-byte displacement in units of the operand's size. */
  private address(reg: number, memory: Memory, unitBytes: number, immediateBytes: number): void {
    const { base, index, scale, displacement, label } = memory;
    const regBits = (reg & 7) << 3;
    if (label) {
      this.byte(regBits | RBP);
      this.relative(label, displacement - immediateBytes);
      return;
    }
    const hasBase = base !== NO_REGISTER;
    const isShort = displacement % unitBytes === 0 && fitsByte(displacement / unitBytes);
    // With mod 0, the number of rbp or r13 means that there is no base.
    const mod = !hasBase || (displacement === 0 && (base & 7) !== RBP) ? 0 : isShort ? 1 : 2;
    if (hasBase && index === NO_REGISTER && (base & 7) !== RSP) {
      this.byte((mod << 6) | regBits | (base & 7));
    } else {
      this.byte((mod << 6) | regBits | RSP);
      const indexBits = index === NO_REGISTER ? RSP << 3 : (Math.log2(scale) << 6) | ((index & 7) << 3);
      this.byte(indexBits | (hasBase ? base & 7 : RBP));
    }
    if (mod === 1) this.byte(displacement / unitBytes);
    else if (mod === 2 || !hasBase) this.integer(displacement, 4);
  }

  private relative(label: Label, addend: number): void {
    this.fixups.push({ offset: this.offset, label });
    this.integer(addend - (this.offset + 4), 4);
  }
}

/** The R, X and B bits of a REX prefix. */
function extensionBits({ reg, index, rm }: Fields): number {
  return ((reg & 8) >> 1) | ((index & 8) >> 2) | ((rm & 8) >> 3);
}

function displacementUnit(encoding: Encoding, sizeBytes: number, { isBroadcast }: Memory): number {
  const format = encoding.operands[encoding.rmIndex];
  return isBroadcast || format.hasVectorIndex ? encoding.elementBytes : operandBytes(format, sizeBytes);
}
