// The operands of an AArch64 instruction: where each kind goes in the word, and how assembly writes it.

/** Two registers are never allocated, so that one step can expand to several instructions. */
export const SCRATCH = 16;
export const SECOND_SCRATCH = 17;
export const FRAME_POINTER = 29;
export const LINK_REGISTER = 30;
/** Both are encoded as 31, and the instruction decides which that means. */
export const ZERO_REGISTER = 31;
export const STACK_POINTER = 63;

/** In the order of their codes, so flipping the lowest bit negates one. */
const CONDITION_NAMES = ["eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"] as const;
export type ConditionName = (typeof CONDITION_NAMES)[number];
export const conditionCode = (name: ConditionName): number => CONDITION_NAMES.indexOf(name);
export const negate = (condition: number): number => condition ^ 1;

/** `sizeBytes` is the instruction's operand size. */
export interface OperandKind {
  encode(value: number, sizeBytes: number): number;
  format(value: number, sizeBytes: number): string;
}

const REGISTER_POSITIONS: Readonly<Record<string, number>> = { d: 0, n: 5, a: 10, m: 16 };

/** `bank` is as in assembly, or R for a general register and F for a floating-point one, of the operand size. */
export function registerKind(bank: string, field: string): OperandKind {
  const position = REGISTER_POSITIONS[field];
  return {
    encode: (register) => (register & 31) << position,
    format(register, sizeBytes) {
      const sized = bank === "R" ? "wwwx" : bank === "F" ? "bhsdq" : undefined;
      const letter = sized?.[Math.log2(sizeBytes)] ?? bank.toLowerCase();
      if (register === STACK_POINTER) return "sp";
      return register === ZERO_REGISTER && "wx".includes(letter) ? `${letter}zr` : `${letter}${register}`;
    },
  };
}

const kind = (encode: OperandKind["encode"], format: OperandKind["format"] = String): OperandKind => ({
  encode,
  format,
});
const bitsAt = (position: number, count: number): OperandKind =>
  kind((value) => (value & (2 ** count - 1)) << position);
const conditionAt = (position: number, flip = 0): OperandKind =>
  kind(
    (condition) => (condition ^ flip) << position,
    (condition) => CONDITION_NAMES[condition],
  );

export const IMMEDIATE_KINDS: Readonly<Record<string, OperandKind>> = {
  imm12: bitsAt(10, 12),
  imm16: bitsAt(5, 16),
  halfword: kind((shift) => (shift / 16) << 21),
  /** As `encodeBitmask` gives it. */
  bitmask: kind(
    (encoded) => encoded << 10,
    (encoded, size) => `0x${decodeBitmask(encoded, size).toString(16)}`,
  ),
  amount: bitsAt(10, 6),
  extendShift: bitsAt(10, 3),
  leftShift: kind((count, size) => ((-count & (8 * size - 1)) << 16) | ((8 * size - 1 - count) << 10)),
  rightShift: bitsAt(16, 6),
  laneLeftShift: bitsAt(16, 6),
  laneRightShift: kind((count, size) => (8 * size - count) << 16),
  lane: kind((lane, size) => (lane * 2 * size) << 16),
  firstByte: bitsAt(11, 4),
  condition: conditionAt(12),
  setCondition: conditionAt(12, 1),
  branchCondition: conditionAt(0),
  /** In bytes, from the instruction itself. */
  distance: kind(
    (bytes) => ((bytes >> 2) & 0x7ffff) << 5,
    (bytes) => `.${bytes < 0 ? "" : "+"}${bytes}`,
  ),
  offset: kind((bytes, size) => (bytes / size) << 10),
  unscaledOffset: bitsAt(12, 9),
  /** 0, or the logarithm of the size. */
  indexShift: kind((shift, size) => Number(shift === Math.log2(size)) << 12),
};

/**
 * A logical instruction's immediate is a rotated run of ones, in an element of 2 to 64 bits that is repeated.
 * Gives its fields N, immr and imms, or undefined if the value is no such pattern.
 */
export function encodeBitmask(value: bigint, sizeBytes: number): number | undefined {
  const digits = BigInt.asUintN(8 * sizeBytes, value)
    .toString(2)
    .padStart(8 * sizeBytes, "0");
  // The least rotation that leaves a string unchanged is its period.
  const element = digits.slice(0, digits.repeat(2).indexOf(digits, 1));
  const ones = element.replaceAll("0", "");
  const rotation = element.repeat(2).indexOf(ones.padStart(element.length, "0"));
  if (element.length === 1 || rotation < 0) return undefined;
  return (Number(element.length === 64) << 12) | (rotation << 6) | ((-2 * element.length) & 63) | (ones.length - 1);
}

function decodeBitmask(encoded: number, sizeBytes: number): bigint {
  const width = encoded >> 12 ? 64 : 2 ** (31 - Math.clz32(~encoded & 63));
  const run = "1".repeat((encoded & (width - 1)) + 1).padStart(width, "0");
  const start = width - ((encoded >> 6) & 63);
  return BigInt(`0b${run.repeat(1 + (8 * sizeBytes) / width).slice(start, start + 8 * sizeBytes)}`);
}
