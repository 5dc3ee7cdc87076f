// The helpers that the patterns of x86-64 use to add instructions.

import { integerValue, type Value } from "../../../ir/core/module.ts";
import { sizeBytes, type Type, VOID } from "../../../ir/core/types.ts";
import type { Placement } from "../../machine/block-order.ts";
import type { CalleeClobbers } from "../../machine/emit/module.ts";
import { NONE, type VirtualRegister } from "../../machine/function.ts";
import { Selection } from "../../machine/select/selection.ts";
import { encodingOf, operandBytes } from "../encode/encodings.ts";
import type { X64Features } from "../features.ts";
import type { Address, Instruction, Modifiers, Source } from "../instruction.ts";
import { matchAddress } from "./addresses.ts";
import { createInstruction, memorySources } from "./constraints.ts";
import { constantRegister, registerFor, sameBitsAs } from "./representation.ts";

export type Input = Value | Source;

const NO_MODIFIERS: Modifiers = {};

export const isValue = (input: Input): input is Value => typeof input === "object" && "op" in input;

export class Selector extends Selection<Instruction> {
  readonly features: X64Features;

  constructor(placement: Placement<Instruction>, calleeClobbers: CalleeClobbers, features: X64Features) {
    super(placement, calleeClobbers, {
      registerFor: (type) => registerFor(type, features),
      constantRegister: (type, lanes) => constantRegister(type, lanes, features),
      sameBitsAs: (value) => sameBitsAs(value, features),
    });
    this.features = features;
  }

  /** Adds the instruction of that name in encodings.ts, and returns its result. One input may become a memory operand. */
  emit(name: string, type: Type, size: number, inputs: readonly Input[], modifiers = NO_MODIFIERS): VirtualRegister {
    const encoding = encodingOf(name);
    const isFree = inputs.every((input) => typeof input === "number" || isValue(input));
    let candidates = isFree ? memorySources(encoding, modifiers.form ?? "plain", type !== VOID) : 0;
    // An instruction that would update memory in place takes a register instead.
    if (encoding.isTied && encoding.rmIndex === 0) candidates = 0;
    const sources = new Array<Source>(inputs.length);
    for (let index = inputs.length - 1; index >= 0; index--) {
      const input = inputs[index];
      if (!isValue(input)) {
        sources[index] = input;
        continue;
      }
      const memoryBytes = candidates & (1 << index) ? operandBytes(encoding.operands[encoding.rmIndex], size) : 0;
      const address = memoryBytes > 0 ? this.foldedAddress(input, memoryBytes, encoding.elementBytes) : undefined;
      if (address) candidates = 0;
      sources[index] = address ?? this.register(input);
    }
    const result = type === VOID ? NONE : this.newRegister(type);
    this.sequence.push(createInstruction(encoding, size, result, sources, modifiers, this.registers));
    return result;
  }

  /** Adds an instruction whose form needs no row. */
  emitForm(modifiers: Modifiers, result = NONE, sources: readonly Source[] = []): void {
    this.sequence.push(createInstruction(undefined, 0, result, sources, modifiers, this.registers));
  }

  /** The value as a signed 32-bit immediate, if it is one. */
  immediate(value: Value): number | undefined {
    const known = integerValue(value);
    return known !== undefined && known === BigInt.asIntN(32, known) ? Number(known) : undefined;
  }

  private foldedAddress(value: Value, memoryBytes: number, broadcastBytes: number): Address | undefined {
    const isBroadcast = value.op === "splat" && this.features.avx512 && this.isAbsorbable(value);
    const load = this.foldableLoad(isBroadcast ? value.args[0] : value);
    if (!load || (load.type.lanes > 1 && load.type.bits < 32)) return undefined;
    if (sizeBytes(load.type) !== (isBroadcast ? broadcastBytes : memoryBytes)) return undefined;
    const address = matchAddress(this, load.args[0]);
    return isBroadcast ? { ...address, isBroadcast } : address;
  }
}
