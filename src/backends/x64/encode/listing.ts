// Writes an instruction in the Intel syntax that the GNU assembler reads.

import { type Encoding, type OperandFormat, operandBytes } from "./encodings.ts";
import { type Masking, type Memory, NO_REGISTER, needsEvex, type Operand } from "./operands.ts";

const LEGACY_REGISTERS = ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di"];
const SIZE_NAMES = ["byte", "word", "dword", "qword", "xmmword", "ymmword", "zmmword"];

export function formatInstruction(
  encoding: Encoding,
  sizeBytes: number,
  operands: readonly Operand[],
  masking?: Masking,
): string {
  const texts = operands.map((operand, index) => {
    const format = encoding.operands[index];
    const bytes = operandBytes(format, sizeBytes);
    if (typeof operand !== "number") return formatMemory(operand, encoding, bytes);
    return format.field === "immediate" ? String(operand) : registerName(format.bank, operand, bytes);
  });
  if (masking) texts[0] += `{k${masking.register}}${masking.isZeroing ? "{z}" : ""}`;
  const mnemonic = needsEvex(encoding, sizeBytes, operands, masking) ? encoding.evexMnemonic : encoding.mnemonic;
  return `${encoding.isLocked ? "lock " : ""}${mnemonic} ${texts.join(", ")}`.trimEnd();
}

function formatMemory(
  { base, index, scale, displacement, label, isBroadcast }: Memory,
  encoding: Encoding,
  bytes: number,
): string {
  const { hasVectorIndex } = encoding.operands[encoding.rmIndex];
  const terms = label ? ["rip", label.name] : [];
  if (base !== NO_REGISTER) terms.push(registerName("general", base, 8));
  if (index !== NO_REGISTER) {
    terms.push(`${hasVectorIndex ? registerName("vector", index, bytes) : registerName("general", index, 8)}*${scale}`);
  }
  if (displacement !== 0 || terms.length === 0) terms.push(String(displacement));
  const address = `[${terms.join("+").replace("+-", "-")}]`;
  if (encoding.mnemonic === "lea") return address;
  const size = SIZE_NAMES[Math.log2(isBroadcast || hasVectorIndex ? encoding.elementBytes : bytes)];
  return `${size} ptr ${address}${isBroadcast ? `{1to${bytes / encoding.elementBytes}}` : ""}`;
}

function registerName(bank: OperandFormat["bank"], number: number, sizeBytes: number): string {
  if (bank === "mask") return `k${number}`;
  if (bank === "vector") return `${sizeBytes === 64 ? "z" : sizeBytes === 32 ? "y" : "x"}mm${number}`;
  const width = Math.log2(sizeBytes);
  if (number >= 8) return `r${number}${["b", "w", "d", ""][width]}`;
  const name = LEGACY_REGISTERS[number];
  return width === 0 ? `${name.replace("x", "")}l` : `${["", "", "e", "r"][width]}${name}`;
}
