// The helpers that the patterns of AArch64 use to add instructions.

import type { Value } from "../../../ir/core/module.ts";
import { type Type, VOID } from "../../../ir/core/types.ts";
import { IN_MEMORY, NONE, type VirtualRegister } from "../../machine/function.ts";
import { Selection } from "../../machine/select/selection.ts";
import { encodingOf } from "../encode/encodings.ts";
import type { Form, Instruction } from "../instruction.ts";
import { sizeOf } from "./representation.ts";

export type Input = Value | VirtualRegister;

type Details = Partial<Pick<Instruction, "result" | "encoding" | "immediates" | "callee" | "operation" | "clobbers">>;

export class Selector extends Selection<Instruction> {
  /** Adds the instruction of that name in encodings.ts, at the operand size of its result, which it returns. */
  emit(name: string, type: Type, inputs: readonly Input[], ...immediates: number[]): VirtualRegister {
    return this.emitSized(name, sizeOf(type), type, inputs, ...immediates);
  }

  emitSized(
    name: string,
    size: number,
    type: Type,
    inputs: readonly Input[],
    ...immediates: number[]
  ): VirtualRegister {
    return this.emitForm("plain", type, inputs, { encoding: encodingOf(name, size), immediates });
  }

  emitForm(form: Form, type: Type, inputs: readonly Input[], details: Details = {}): VirtualRegister {
    const { result = type === VOID ? NONE : this.newRegister(type), encoding, immediates = [] } = details;
    const isTied = encoding?.isTied === true;
    this.sequence.push({
      form,
      result,
      temporary: NONE,
      operands: inputs.map((input) => this.register(input)),
      // An atomic's loop reads its operands after it has written its result.
      reusable: form === "atomic" ? 0 : isTied ? 1 : -1,
      isDestructive: isTied || form === "blend",
      foldable: 0,
      memoryOnly: 0,
      clobbers: details.clobbers,
      effect: encoding?.syntax.startsWith("ld") ? "reads" : "pure",
      isBundled: false,
      resultLocation: IN_MEMORY,
      temporaryLocation: IN_MEMORY,
      locations: inputs.map(() => IN_MEMORY),
      encoding,
      immediates,
      callee: details.callee,
      operation: details.operation,
    });
    return result;
  }
}
