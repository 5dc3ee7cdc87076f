// Emits instructions and moves whose registers have been allocated. This is where a two-address instruction gets
// its copy, and where a form with several encodings picks the one that needs none.

import { assert, defined } from "../../../support/assert.ts";
import { numberOf } from "../../machine/allocate/register-file.ts";
import type { StepEmitter } from "../../machine/emit/blocks.ts";
import type { Label } from "../../machine/emit/code-buffer.ts";
import type { AllocatedFunction } from "../../machine/emit/module.ts";
import {
  GENERAL,
  IN_MEMORY,
  type Location,
  type Move,
  NONE,
  type VirtualRegister,
  type VirtualRegisterInfo,
} from "../../machine/function.ts";
import type { Assembler } from "../encode/assembler.ts";
import { type Encoding, encodingOf, negate, operandBytes } from "../encode/encodings.ts";
import { type Masking, type Memory, memoryAt, NO_REGISTER, type Operand, RAX, RDX, RSP } from "../encode/operands.ts";
import type { X64Features } from "../features.ts";
import { type Address, type Instruction, MASK, type Source } from "../instruction.ts";
import { TRUTH_COLUMNS } from "../select/arithmetic.ts";
import type { Frame } from "./frame.ts";
import { scatterByLanes } from "./scatter.ts";

export class InstructionEmitter implements StepEmitter<Instruction> {
  private readonly assembler: Assembler;
  private readonly fn: AllocatedFunction<Instruction>;
  private readonly frame: Frame;
  private readonly features: X64Features;

  constructor(assembler: Assembler, fn: AllocatedFunction<Instruction>, frame: Frame, features: X64Features) {
    this.assembler = assembler;
    this.fn = fn;
    this.frame = frame;
    this.features = features;
  }

  jump(label: Label): void {
    this.assembler.jump(label);
  }

  jumpIf({ modifiers }: Instruction, outcome: boolean, label: Label): void {
    const condition = defined(modifiers.condition);
    this.assembler.jump(label, outcome ? condition : negate(condition));
  }

  move({ source, from, target, to }: Move): void {
    const info = this.fn.registers[target];
    if (to === IN_MEMORY) {
      this.emit(`${moveName(info)}.store`, info.sizeBytes, this.frame.slotOf(target), numberOf(from));
    } else if (from !== IN_MEMORY) {
      if (from === to) return;
      const isVector = info.registerClass !== GENERAL && info.registerClass !== MASK;
      this.emit(
        isVector ? "vmovaps" : moveName(info),
        isVector ? Math.max(16, info.sizeBytes) : info.sizeBytes,
        numberOf(to),
        numberOf(from),
      );
    } else if (this.fn.registers[source].constant) {
      this.rematerialise(this.fn.registers[source], numberOf(to));
    } else {
      this.emit(moveName(info), info.sizeBytes, numberOf(to), this.frame.slotOf(source));
    }
  }

  instruction(inst: Instruction): void {
    const { form, encoding } = inst;
    if (encoding) this.encode(inst, encoding);
    else if (form === "copy") this.copyToResult(inst, inst.sources[0]);
    else if (form === "call") this.assembler.call(this.fn.labelOf(defined(inst.modifiers.callee)));
    else if (form === "return") this.frame.emitEpilogue(this.assembler);
    else this.emit("ud2", 4);
  }

  private encode(inst: Instruction, encoding: Encoding): void {
    const { form, sizeBytes, sources } = inst;
    const result = numberOf(inst.resultLocation);
    const operand = (index: number): Operand => this.operandOf(inst, sources[index]);
    switch (form) {
      case "fma":
        this.fusedMultiplyAdd(inst, encoding);
        break;
      case "ternary":
        this.ternaryLogic(inst, encoding);
        break;
      case "flag":
        this.assembler.emit(encoding, 1, [result]);
        this.emit("movzx.8", 4, result, result);
        break;
      case "quotient":
      case "remainder":
      case "highProduct":
        this.emit("mov", sizeBytes, RAX, operand(0));
        if (encoding.mnemonic === "idiv") this.emit(sizeBytes === 8 ? "cqo" : "cdq", sizeBytes);
        if (encoding.mnemonic === "div") this.emit("xor", 4, RDX, RDX);
        this.assembler.emit(encoding, sizeBytes, [operand(1)]);
        this.emit("mov", sizeBytes, result, form === "quotient" ? RAX : RDX);
        break;
      case "compareExchange":
        this.emit("mov", sizeBytes, RAX, operand(0));
        this.assembler.emit(encoding, sizeBytes, [operand(1), operand(2)]);
        this.emit("mov", sizeBytes, result, RAX);
        break;
      case "exchange":
        this.copyToResult(inst, sources[0]);
        this.assembler.emit(encoding, sizeBytes, [operand(1), result]);
        break;
      case "gather":
        this.indexedAccess(inst, encoding);
        break;
      case "scatter":
        this.scatter(inst, encoding);
        break;
      default:
        this.plain(inst, encoding);
    }
  }

  private plain(inst: Instruction, encoding: Encoding): void {
    const { sizeBytes, modifiers } = inst;
    const result = numberOf(inst.resultLocation);
    const sources = encoding.commutes && this.prefersSwapped(inst, encoding) ? inst.sources.toReversed() : inst.sources;
    if (encoding.mnemonic === "add" && this.addWithLea(inst, sources)) return;
    if (encoding.isTied) this.copyToResult(inst, sources[0]);
    if (modifiers.merge !== undefined) this.copyToResult(inst, modifiers.merge);
    const operands = sources.map((source, index) =>
      encoding.isTied && index === 0 ? result : this.operandOf(inst, source),
    );
    if (inst.result !== NONE && !encoding.isTied) operands.unshift(result);
    if (modifiers.immediate !== undefined) operands.push(modifiers.immediate);
    this.assembler.emit(encoding, sizeBytes, operands, this.maskingOf(inst, encoding));
  }

  private prefersSwapped(inst: Instruction, encoding: Encoding): boolean {
    const [first, second] = inst.sources.map((source) => this.locationOf(inst, source));
    if (encoding.rmIndex === 0) return second === IN_MEMORY;
    return first === IN_MEMORY || (encoding.isTied && second === inst.resultLocation);
  }

  /** Emits a three-address `lea` in place of a copy and an `add`, if it can. */
  private addWithLea(inst: Instruction, sources: readonly Source[]): boolean {
    const locations = sources.map((source) => this.locationOf(inst, source));
    if (locations[0] === inst.resultLocation || locations.includes(IN_MEMORY)) return false;
    const address = memoryAt(locations[0], inst.modifiers.immediate ?? 0, locations[1] ?? NO_REGISTER);
    this.emit("lea", inst.sizeBytes, inst.resultLocation, address);
    return true;
  }

  /** Orders three sources: the one to overwrite comes first, and is copied to the result; one in memory comes last. */
  private arrange(inst: Instruction): number[] {
    const locations = inst.sources.map((source) => this.locationOf(inst, source));
    const overwritten = locations.includes(inst.resultLocation)
      ? locations.indexOf(inst.resultLocation)
      : locations.findIndex((location) => location !== IN_MEMORY);
    const [second, third] = [0, 1, 2].filter((index) => index !== overwritten);
    this.copyToResult(inst, inst.sources[overwritten]);
    return locations[second] === IN_MEMORY ? [overwritten, third, second] : [overwritten, second, third];
  }

  private arrangedOperands(inst: Instruction, [, second, third]: readonly number[]): Operand[] {
    return [
      numberOf(inst.resultLocation),
      this.operandOf(inst, inst.sources[second]),
      this.operandOf(inst, inst.sources[third]),
    ];
  }

  private fusedMultiplyAdd(inst: Instruction, encoding: Encoding): void {
    const order = this.arrange(inst);
    // The digits name the two factors and then the addend, which is source 0.
    const name = encoding.name.replace("231", ["231", "132", "213"][order.indexOf(0)]);
    this.assembler.emit(encodingOf(name), inst.sizeBytes, this.arrangedOperands(inst, order));
  }

  private ternaryLogic(inst: Instruction, encoding: Encoding): void {
    const order = this.arrange(inst);
    const columns = [0, 1, 2].map((source) => TRUTH_COLUMNS[order.indexOf(source)]);
    let table = 0;
    for (let row = 0; row < 8; row++) {
      const originalRow = columns.reduce((bits, column) => (bits << 1) | ((column >> row) & 1), 0);
      table |= (((inst.modifiers.immediate ?? 0) >> originalRow) & 1) << row;
    }
    this.assembler.emit(encoding, inst.sizeBytes, [...this.arrangedOperands(inst, order), table]);
  }

  private scatter(inst: Instruction, encoding: Encoding): void {
    const { assembler } = this;
    const [address, values, mask] = inst.sources;
    const lanes = defined(inst.modifiers.lanes);
    assert(typeof address !== "number", "a scatter has no address");
    const byLanes = (): void =>
      scatterByLanes(assembler, lanes, this.memoryOf(inst, address), this.operandOf(inst, values));
    if (mask === undefined) {
      byLanes();
      return;
    }
    const [partial, done] = ["partial", "done"].map((name) => ({ name: `.L${name}${assembler.offset}`, offset: -1 }));
    const active = this.operandOf(inst, mask);
    this.emit(lanes.count === 16 ? "kortestw" : "kortestb", 2, active, active);
    assembler.jump(partial, "ae");
    byLanes();
    assembler.jump(done);
    assembler.bind(partial);
    this.indexedAccess(inst, encoding);
    assembler.bind(done);
  }

  private indexedAccess(inst: Instruction, encoding: Encoding): void {
    const { sources, sizeBytes, temporary, temporaryLocation } = inst;
    const mask = sources[sources.length - 1] as VirtualRegister;
    this.move({ source: mask, from: this.locationOf(inst, mask), target: temporary, to: temporaryLocation });
    const [address, result, lanes] = [
      this.operandOf(inst, sources[0]),
      numberOf(inst.resultLocation),
      numberOf(temporaryLocation),
    ];
    const masking = { register: lanes, isZeroing: false };
    if (inst.form === "scatter") {
      this.assembler.emit(encoding, sizeBytes, [address, this.operandOf(inst, sources[1])], masking);
      return;
    }
    // A gather keeps the inactive lanes of its result, and would wait for whatever last wrote that register.
    this.emit("vpxor", 16, result, result, result);
    if (encoding.hasEvex) this.assembler.emit(encoding, sizeBytes, [result, address], masking);
    else this.assembler.emit(encoding, sizeBytes, [result, address, lanes]);
  }

  private copyToResult(inst: Instruction, source: Source): void {
    assert(typeof source === "number", "an instruction would overwrite its memory operand");
    this.move({ source, from: this.locationOf(inst, source), target: inst.result, to: inst.resultLocation });
  }

  private rematerialise({ registerClass, sizeBytes, constant }: VirtualRegisterInfo, register: number): void {
    const bytes = defined(constant);
    if (registerClass === GENERAL) {
      const value = new DataView(bytes.buffer).getBigInt64(0, true);
      if (value === BigInt.asUintN(32, value)) this.emit("mov.imm32", 4, register, Number(value));
      else if (value === BigInt.asIntN(32, value)) this.emit("mov.imm", 8, register, Number(value));
      else this.emit("mov", 8, register, this.constant(bytes, 8));
    } else if (registerClass === MASK) {
      this.emit("kmovw", 2, register, this.constant(bytes, 2));
    } else if (bytes.every((byte) => byte === 0)) {
      this.emit("vpxor", 16, register, register, register);
    } else {
      const name = bytes.length === 4 ? "vpbroadcastd" : bytes.length === 8 ? "vpbroadcastq" : "vmovups";
      this.emit(name, sizeBytes, register, this.constant(bytes, bytes.length));
    }
  }

  private constant(period: Uint8Array, sizeBytes: number, isBroadcast = false): Memory {
    return { ...memoryAt(NO_REGISTER, 0), label: this.fn.constants.labelOf(period, sizeBytes), isBroadcast };
  }

  private locationOf(inst: Instruction, source: Source): Location {
    return typeof source === "number" ? inst.locations[inst.operands.indexOf(source)] : IN_MEMORY;
  }

  private operandOf(inst: Instruction, source: Source): Operand {
    if (typeof source !== "number") return this.memoryOf(inst, source);
    const location = this.locationOf(inst, source);
    if (location !== IN_MEMORY) return numberOf(location);
    const { constant } = this.fn.registers[source];
    if (!constant) return this.frame.slotOf(source);
    const { operands, rmIndex, elementBytes } = defined(inst.encoding);
    if (this.features.avx512 && constant.length <= elementBytes) return this.constant(constant, elementBytes, true);
    return this.constant(constant, operandBytes(operands[rmIndex], inst.sizeBytes));
  }

  private memoryOf(
    inst: Instruction,
    { base, index, scale, displacement, area, isBroadcast = false }: Address,
  ): Memory {
    const registerOf = (value: VirtualRegister): number =>
      value === NONE ? NO_REGISTER : numberOf(this.locationOf(inst, value));
    const start =
      area === "slot" ? this.frame.slotOf(base).displacement : area === "incoming" ? this.frame.sizeBytes : 0;
    return {
      base: area ? RSP : registerOf(base),
      index: registerOf(index),
      scale,
      displacement: start + displacement,
      label: undefined,
      isBroadcast,
    };
  }

  private maskingOf(inst: Instruction, encoding: Encoding): Masking | undefined {
    const { mask, merge } = inst.modifiers;
    if (mask === undefined) return undefined;
    // A store and a comparison have no choice, and a blend takes its inactive lanes from its first source.
    const writesVector = inst.result !== NONE && encoding.operands[0].bank === "vector";
    const keepsLanes = merge !== undefined || encoding.isTied || encoding.mnemonic.startsWith("vblendm");
    return { register: numberOf(this.locationOf(inst, mask)), isZeroing: writesVector && !keepsLanes };
  }

  private emit(name: string, sizeBytes: number, ...operands: Operand[]): void {
    this.assembler.emit(encodingOf(name), sizeBytes, operands);
  }
}

/** The instruction that loads such a value. With ".store" it stores one. */
function moveName({ registerClass, sizeBytes }: VirtualRegisterInfo): string {
  if (registerClass === GENERAL) return "mov";
  if (registerClass === MASK) return "kmovw";
  return sizeBytes === 4 ? "vmovss" : sizeBytes === 8 ? "vmovsd" : "vmovups";
}
