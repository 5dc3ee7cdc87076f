// The physical layout of a module: a header of five words, and then instructions.

import { malformed, SpirvError } from "./errors.ts";
import { OPCODES, type Opcode } from "./opcodes.ts";

const MAGIC = 0x07230203;
const HEADER_WORDS = 5;
/** Versions 1.5 and 1.6 add nothing for kernels but former extensions, which are read in any version. */
const MAX_MINOR_VERSION = 6;
export const MAX_MODULE_BYTES = 64 * 2 ** 20;
/** The specification's universal limit. */
const MAX_ID_BOUND = 0x3fffff;

/** For a message. */
export const idText = (id: number): string => `%${id}`;

const utf8 = new TextDecoder();

/** A view of one instruction's words. Operands are numbered from 0, after the result type and result id. */
export class Instruction {
  readonly opcode: number;
  /** Undefined for an opcode that Cleat does not know. */
  readonly op: Opcode | undefined;
  /** Each is 0 if it has none. */
  readonly typeId: number;
  readonly id: number;
  readonly operandCount: number;
  private readonly words: Uint32Array;
  private readonly first: number;

  constructor(opcode: number, typeId: number, id: number, words: Uint32Array, first: number, end: number) {
    this.opcode = opcode;
    this.op = OPCODES.get(opcode)?.name;
    this.typeId = typeId;
    this.id = id;
    this.operandCount = end - first;
    this.words = words;
    this.first = first;
  }

  at(index: number): number {
    return this.optional(index) ?? malformed(`Op${this.op} has too few operands`);
  }

  optional(index: number): number | undefined {
    return index < this.operandCount ? this.words[this.first + index] : undefined;
  }

  from(index: number): number[] {
    return Array.from(this.words.subarray(this.first + index, this.first + this.operandCount));
  }

  /** A literal string, and the index of the operand after it. */
  string(index: number): { readonly text: string; readonly next: number } {
    const bytes = new Uint8Array(this.words.buffer, 4 * this.first, 4 * this.operandCount).subarray(4 * index);
    const length = bytes.indexOf(0);
    if (length < 0) malformed(`a string in Op${this.op} has no end`);
    return { text: utf8.decode(bytes.subarray(0, length)), next: index + (length >> 2) + 1 };
  }

  /** The instruction that an `OpSpecConstantOp` stands for. */
  get inner(): Instruction {
    return new Instruction(
      this.at(0),
      this.typeId,
      this.id,
      this.words,
      this.first + 1,
      this.first + this.operandCount,
    );
  }
}

/** Whether the bytes begin with the magic number, in either byte order. */
export function isSpirv(bytes: Uint8Array): boolean {
  if (bytes.length < 4) return false;
  const view = new DataView(bytes.buffer, bytes.byteOffset, 4);
  return view.getUint32(0, true) === MAGIC || view.getUint32(0, false) === MAGIC;
}

export function* readInstructions(bytes: Uint8Array): Generator<Instruction> {
  const words = readWords(bytes);
  const [, version, , bound] = words;
  const [major, minor] = [version >>> 16, (version >>> 8) & 0xff];
  if (major !== 1 || minor > MAX_MINOR_VERSION) {
    throw new SpirvError(`the module is SPIR-V ${major}.${minor}, which Cleat does not support`);
  }
  if (bound > MAX_ID_BOUND) malformed(`its bound on ids, ${bound}, exceeds the limit of ${MAX_ID_BOUND}`);

  for (let start = HEADER_WORDS; start < words.length; ) {
    const [opcode, end] = [words[start] & 0xffff, start + (words[start] >>> 16)];
    const resultWords = OPCODES.get(opcode)?.resultWords ?? 0;
    const first = start + 1 + resultWords;
    if (end > words.length) malformed(`the module ends inside the instruction at byte ${4 * start}`);
    if (end < first) malformed(`the instruction at byte ${4 * start} is too short`);
    const id = resultWords > 0 ? words[first - 1] : 0;
    if (resultWords > 0 && (id === 0 || id >= bound)) malformed(`${idText(id)} is outside the module's bound on ids`);
    yield new Instruction(opcode, resultWords === 2 ? words[start + 1] : 0, id, words, first, end);
    start = end;
  }
}

function readWords(bytes: Uint8Array): Uint32Array {
  if (!isSpirv(bytes)) throw new SpirvError(`this is not a SPIR-V module${guessFormat(bytes)}`);
  if (bytes.length > MAX_MODULE_BYTES) {
    throw new SpirvError(`the SPIR-V module has ${bytes.length} bytes, which exceeds the limit of ${MAX_MODULE_BYTES}`);
  }
  if (bytes.length % 4 !== 0) malformed(`its size, ${bytes.length} bytes, is not a multiple of 4`);
  if (bytes.length < 4 * HEADER_WORDS) malformed("the module ends inside its header");
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const isLittleEndian = view.getUint32(0, true) === MAGIC;
  const words = new Uint32Array(bytes.length / 4);
  for (let index = 0; index < words.length; index++) words[index] = view.getUint32(4 * index, isLittleEndian);
  return words;
}

function guessFormat(bytes: Uint8Array): string {
  const start = String.fromCharCode(...bytes.subarray(0, 256));
  if (start.startsWith("BC\xc0\xde")) return "; it is LLVM bitcode, which llvm-spirv translates";
  return /; SPIR-V|OpCapability/.test(start) ? "; it is assembly text, which spirv-as translates" : "";
}
