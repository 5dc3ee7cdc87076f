// The state of instruction selection for one function, and the helpers that its patterns use.
//
// Selection runs backwards, as in Cranelift. A pattern asks for the registers of the operands that it does not
// absorb, and an instruction without side effects is selected only if something has asked for its register.

import { forEachOperandList } from "../../../ir/analysis/cfg.ts";
import { MarkMap } from "../../../ir/core/mark-map.ts";
import { type Block, type Func, integerValue, isLiteral, type Value } from "../../../ir/core/module.ts";
import { type Constant, OPS } from "../../../ir/core/ops.ts";
import { sizeBytes, type Type, VOID } from "../../../ir/core/types.ts";
import { defined } from "../../../support/assert.ts";
import { NONE, type VirtualRegister, type VirtualRegisterInfo } from "../../machine/function.ts";
import { encodingOf, operandBytes } from "../encode/encodings.ts";
import type { X64Features } from "../features.ts";
import type { Address, Instruction, Modifiers, Source } from "../instruction.ts";
import { matchAddress } from "./addresses.ts";
import { createInstruction, memorySources } from "./constraints.ts";
import { constantLanes, constantRegister, registerFor, sameBitsAs } from "./representation.ts";

export type Input = Value | Source;

interface ValueInfo {
  readonly block: Block;
  /** Two instructions have the same epoch if they are in one block with no write to memory between them. */
  readonly epoch: number;
  uses: number;
  /** How many of those are `extract`s. */
  extracts: number;
  register: VirtualRegister;
}

const NO_MODIFIERS: Modifiers = {};

export const isValue = (input: Input): input is Value => typeof input === "object" && "op" in input;

export class Selector {
  readonly features: X64Features;
  readonly registers: VirtualRegisterInfo[] = [];
  /** For each function that may be called, the registers that it overwrites. */
  readonly calleeClobbers: ReadonlyMap<Func, readonly number[]>;
  /** What has been selected for the current instruction, in order. */
  sequence: Instruction[] = [];
  private readonly infos = new MarkMap<ValueInfo>();
  private readonly constants = new Map<string, VirtualRegister>();
  private readonly endEpochs = new Map<Block, number>();
  private block: Block | undefined;
  private epoch = 0;

  constructor(blocks: readonly Block[], features: X64Features, calleeClobbers: ReadonlyMap<Func, readonly number[]>) {
    this.features = features;
    this.calleeClobbers = calleeClobbers;
    let epoch = 0;
    for (const block of blocks) {
      epoch++;
      for (const value of block.params) this.infos.set(value, { block, epoch, uses: 0, extracts: 0, register: NONE });
      for (const value of block.insts) {
        this.infos.set(value, { block, epoch, uses: 0, extracts: 0, register: NONE });
        if (hasSideEffect(value)) epoch++;
        if (value.op === "extract" && !isLiteral(value.args[0])) this.infoOf(value.args[0]).extracts++;
      }
      this.endEpochs.set(block, epoch);
      forEachOperandList(block, (operands) => {
        for (const operand of operands) if (!isLiteral(operand)) this.infoOf(operand).uses++;
      });
    }
  }

  /** Moves to an instruction, or to the block's terminator. */
  begin(block: Block, inst?: Value): void {
    this.block = block;
    this.epoch = inst ? this.infoOf(inst).epoch : defined(this.endEpochs.get(block));
    this.sequence = [];
  }

  /** The value's register, or NONE if no user has asked for one. */
  demandedRegister(value: Value): VirtualRegister {
    return this.infoOf(value).register;
  }

  register(input: Value | VirtualRegister): VirtualRegister {
    if (typeof input === "number") return input;
    const lanes = constantLanes(input);
    if (lanes) return this.constant(input.type, lanes);
    const same = sameBitsAs(input, this.features);
    if (same) return this.register(same);
    const info = this.infoOf(input);
    if (info.register === NONE) info.register = this.newRegister(input.type);
    return info.register;
  }

  newRegister(type: Type): VirtualRegister {
    return this.registers.push(registerFor(type, this.features)) - 1;
  }

  /** `lanes` may have just one value, for all lanes. */
  constant(type: Type, lanes: readonly Constant[]): VirtualRegister {
    const key = `${type.name} ${lanes.map((lane) => (Object.is(lane, -0) ? "-0" : lane))}`;
    let register = this.constants.get(key);
    if (register === undefined) {
      register = this.registers.push(constantRegister(type, lanes, this.features)) - 1;
      this.constants.set(key, register);
    }
    return register;
  }

  /** Whether it is computed in the current block, so that recomputing it here does not undo code motion. */
  isLocal(value: Value): boolean {
    return !isLiteral(value) && this.infoOf(value).block === this.block;
  }

  /** Whether it has a single use, in this block, so that folding it into that user saves an instruction. */
  isAbsorbable(value: Value): boolean {
    return this.isLocal(value) && this.infoOf(value).uses === 1;
  }

  extractCount(vector: Value): number {
    return isLiteral(vector) ? 0 : this.infoOf(vector).extracts;
  }

  /** The load behind `value`, if it can be folded into the current instruction as a memory operand. */
  foldableLoad(value: Value): Value | undefined {
    if (!this.isAbsorbable(value)) return undefined;
    if (value.op === "bitcast") return this.foldableLoad(value.args[0]);
    if (value.op !== "load" || value.attr.volatile) return undefined;
    return value.attr.invariant || this.infoOf(value).epoch === this.epoch ? value : undefined;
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

  private infoOf(value: Value): ValueInfo {
    return defined(this.infos.get(value), "the definition of a value");
  }
}

export function hasSideEffect(inst: Value): boolean {
  const { effect } = OPS[inst.op];
  return effect === "writes" || (inst.op === "load" && inst.attr.volatile === true);
}
