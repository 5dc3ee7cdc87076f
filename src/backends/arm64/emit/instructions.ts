// Emits instructions and moves whose registers have been allocated.

import type { AtomicOperation } from "../../../ir/core/ops.ts";
import { defined } from "../../../support/assert.ts";
import { classOf, numberOf } from "../../machine/allocate/register-file.ts";
import type { StepEmitter } from "../../machine/emit/blocks.ts";
import type { Label } from "../../machine/emit/code-buffer.ts";
import type { AllocatedFunction } from "../../machine/emit/module.ts";
import { GENERAL, IN_MEMORY, type Location, type Move, NONE } from "../../machine/function.ts";
import { type Assembler, INSTRUCTION_BYTES } from "../encode/assembler.ts";
import type { Encoding } from "../encode/encodings.ts";
import { conditionCode, negate, SCRATCH, SECOND_SCRATCH, STACK_POINTER } from "../encode/operands.ts";
import type { Instruction } from "../instruction.ts";
import type { Frame } from "./frame.ts";

export class InstructionEmitter implements StepEmitter<Instruction> {
  private readonly assembler: Assembler;
  private readonly fn: AllocatedFunction<Instruction>;
  private readonly frame: Frame;

  constructor(assembler: Assembler, fn: AllocatedFunction<Instruction>, frame: Frame) {
    this.assembler = assembler;
    this.fn = fn;
    this.frame = frame;
  }

  jump(label: Label): void {
    this.assembler.jump(label);
  }

  jumpIf({ immediates: [condition] }: Instruction, outcome: boolean, label: Label): void {
    this.assembler.jumpIf(outcome ? condition : negate(condition), label);
  }

  move({ source, from, target, to }: Move): void {
    const { assembler, frame } = this;
    const { registerClass, sizeBytes } = this.fn.registers[target];
    const { constant } = this.fn.registers[source];
    const bank = registerClass === GENERAL ? "" : "v.";
    if (to === IN_MEMORY)
      assembler.access(`${bank}str`, sizeBytes, numberOf(from), STACK_POINTER, frame.offsetOf(target));
    else if (from !== IN_MEMORY) this.copy(to, from);
    else if (constant) this.rematerialise(to, constant);
    else assembler.access(`${bank}ldr`, sizeBytes, numberOf(to), STACK_POINTER, frame.offsetOf(source));
  }

  instruction(inst: Instruction): void {
    const { form, encoding } = inst;
    if (encoding) this.encode(inst, encoding);
    else if (form === "copy") this.copy(inst.resultLocation, inst.locations[0]);
    else if (form === "blend") this.blend(inst);
    else if (form === "call") this.assembler.call(this.fn.labelOf(defined(inst.callee)));
    else if (form === "return") this.frame.emitEpilogue(this.assembler);
    else this.assembler.emit("udf", 4);
  }

  private encode(
    { form, result, resultLocation, locations, immediates, operation }: Instruction,
    encoding: Encoding,
  ): void {
    const registers = locations.map(numberOf);
    if (encoding.isTied) {
      this.copy(resultLocation, locations[0]);
      registers.shift();
    }
    if (result !== NONE) registers.unshift(numberOf(resultLocation));
    if (operation) {
      this.exclusiveLoop(encoding, operation, registers);
    } else if (form === "plain") {
      this.assembler.encode(encoding, registers, immediates);
    } else {
      const offset = immediates[0] + (form === "incoming" ? this.frame.sizeBytes : 0);
      this.assembler.access(encoding.name, encoding.sizeBytes, registers[0], STACK_POINTER, offset);
    }
  }

  private blend({ resultLocation, locations }: Instruction): void {
    const [result, mask, ifTrue, ifFalse] = [resultLocation, ...locations].map(numberOf);
    if (result === ifFalse) {
      this.assembler.emit("v.bit", 4, [result, ifTrue, mask]);
    } else if (result === ifTrue) {
      this.assembler.emit("v.bif", 4, [result, ifFalse, mask]);
    } else {
      this.copy(resultLocation, locations[0]);
      this.assembler.emit("v.bsl", 4, [result, ifTrue, ifFalse]);
    }
  }

  /** It is expanded only now, because a spill between the two exclusive accesses could make the store fail for ever. */
  private exclusiveLoop(
    load: Encoding,
    operation: AtomicOperation,
    [old, address, first, second]: readonly number[],
  ): void {
    const { assembler } = this;
    const { sizeBytes } = load;
    const start = assembler.offset;
    assembler.encode(load, [old, address], []);
    let stored = first;
    if (operation === "compareExchange") {
      assembler.emit("cmp", sizeBytes, [old, first]);
      assembler.emit("b.cond", 4, [], conditionCode("ne"), 3 * INSTRUCTION_BYTES);
      stored = second;
    } else if (operation !== "exchange") {
      assembler.emit(operation, sizeBytes, [SCRATCH, old, first]);
      stored = SCRATCH;
    }
    assembler.emit("stlxr", sizeBytes, [SECOND_SCRATCH, stored, address]);
    assembler.emit("cbnz", 4, [SECOND_SCRATCH], start - assembler.offset);
  }

  private copy(to: Location, from: Location): void {
    if (to === from) return;
    if (classOf(to) === GENERAL) this.assembler.emit("mov", 8, [to, from]);
    else this.assembler.emit("v.or", 4, [to, from, from].map(numberOf));
  }

  private rematerialise(to: Location, bytes: Uint8Array): void {
    const { assembler } = this;
    if (classOf(to) === GENERAL) assembler.moveImmediate(to, new DataView(bytes.buffer).getBigInt64(0, true));
    else if (bytes.every((byte) => byte === 0)) assembler.emit("v.zeros", 4, [numberOf(to)]);
    else if (bytes.every((byte) => byte === 0xff)) assembler.emit("v.ones", 4, [numberOf(to)]);
    else assembler.loadConstant(numberOf(to), this.fn.constants.labelOf(bytes, 16));
  }
}
