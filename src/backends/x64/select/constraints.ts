// Derives from an instruction's row and form what the register allocator must know about it.

import { IN_MEMORY, NONE, type VirtualRegister, type VirtualRegisterInfo } from "../../machine/function.ts";
import { type Encoding, operandBytes } from "../encode/encodings.ts";
import type { Form, Instruction, Modifiers, Source } from "../instruction.ts";

/** A mask of the sources that may be in memory. */
export function memorySources(encoding: Encoding | undefined, form: Form, hasResult: boolean): number {
  if (!encoding?.operands[encoding.rmIndex]?.takesMemory) return 0;
  switch (form) {
    case "plain": {
      const position = encoding.rmIndex - (hasResult && !encoding.isTied ? 1 : 0);
      return position < 0 ? 0 : encoding.commutes ? 0b11 : 1 << position;
    }
    case "fma":
    case "ternary":
      return 0b111;
    case "quotient":
    case "remainder":
    case "highProduct":
      return 0b10;
    default:
      return 0;
  }
}

export function createInstruction(
  encoding: Encoding | undefined,
  sizeBytes: number,
  result: VirtualRegister,
  sources: readonly Source[],
  modifiers: Modifiers,
  registers: readonly VirtualRegisterInfo[],
): Instruction {
  const { form = "plain", mask, merge } = modifiers;
  const isTwoAddress = encoding?.isTied === true || form === "exchange";
  const overwritable = form === "fma" || form === "ternary" ? 0b111 : encoding?.commutes ? 0b11 : 0b1;
  const mayBeMemory = sources.some((source) => typeof source !== "number")
    ? 0
    : memorySources(encoding, form, result !== NONE);
  const memoryBytes = encoding && mayBeMemory ? operandBytes(encoding.operands[encoding.rmIndex], sizeBytes) : 0;

  const operands: VirtualRegister[] = [];
  let [reusable, foldable, memoryOnly] = [0, 0, 0];
  for (let index = 0; index < sources.length; index++) {
    const source = sources[index];
    const bit = 1 << operands.length;
    if (typeof source === "number") {
      if (overwritable & (1 << index)) reusable |= bit;
      if (mayBeMemory & (1 << index) && memoryBytes <= registers[source].sizeBytes) foldable |= bit;
      operands.push(source);
    } else {
      if (source.area === "slot") memoryOnly |= bit;
      if (source.base !== NONE) operands.push(source.base);
      if (source.index !== NONE) operands.push(source.index);
    }
  }
  if (mask !== undefined) operands.push(mask);
  if (merge !== undefined) reusable = 1 << (operands.push(merge) - 1);
  else if (form === "gather") reusable = 0;
  else if (!isTwoAddress) reusable = -1;

  return {
    result,
    temporary: modifiers.temporary ?? NONE,
    operands,
    reusable,
    // An addition can be an `lea`, which has a separate destination.
    isDestructive: merge !== undefined || (isTwoAddress && encoding?.mnemonic !== "add"),
    foldable,
    memoryOnly,
    clobbers: modifiers.clobbers,
    effect: sources.some((source) => typeof source !== "number" && source.area !== "slot") ? "reads" : "pure",
    isBundled: false,
    resultLocation: IN_MEMORY,
    temporaryLocation: IN_MEMORY,
    locations: operands.map(() => IN_MEMORY),
    form,
    encoding,
    sizeBytes,
    sources,
    modifiers,
  };
}
