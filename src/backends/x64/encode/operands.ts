// The operands of an encoded instruction.

import type { Label } from "../../machine/emit/code-buffer.ts";
import type { Encoding } from "./encodings.ts";

export const RAX = 0;
export const RCX = 1;
export const RDX = 2;
export const RSP = 4;
export const RBP = 5;
export const RSI = 6;
export const RDI = 7;
export const R8 = 8;
export const NO_REGISTER = -1;

export interface Memory {
  readonly base: number;
  readonly index: number;
  readonly scale: number;
  readonly displacement: number;
  /** With a label, the address is relative to that, and there is no base or index. */
  readonly label: Label | undefined;
  /** One element is read, and repeated in every lane. */
  readonly isBroadcast: boolean;
}

/** A number is a register or an immediate, as the instruction's row says. */
export type Operand = number | Memory;

export interface Masking {
  /** k1 to k7. */
  readonly register: number;
  /** The inactive lanes of the result become zero, instead of keeping their value. */
  readonly isZeroing: boolean;
}

export function memoryAt(base: number, displacement: number, index = NO_REGISTER, scale = 1): Memory {
  return { base, index, scale, displacement, label: undefined, isBroadcast: false };
}

/** VEX is shorter, so it is used unless something needs EVEX. */
export function needsEvex(
  encoding: Encoding,
  sizeBytes: number,
  operands: readonly Operand[],
  masking?: Masking,
): boolean {
  if (!encoding.hasEvex) return false;
  if (!encoding.hasVex || sizeBytes === 64 || masking) return true;
  for (let i = 0; i < operands.length; i++) {
    const operand = operands[i];
    if (typeof operand === "number" ? operand >= 16 && encoding.operands[i].takesRegister : operand.isBroadcast)
      return true;
  }
  return false;
}
