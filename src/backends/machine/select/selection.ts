// The state of instruction selection for one function. Each target extends it with ways to add its instructions.

import { forEachOperandList } from "../../../ir/analysis/cfg.ts";
import { MarkMap } from "../../../ir/core/mark-map.ts";
import { type Block, isLiteral, type Value } from "../../../ir/core/module.ts";
import { type Constant, OPS } from "../../../ir/core/ops.ts";
import type { Type } from "../../../ir/core/types.ts";
import { defined } from "../../../support/assert.ts";
import type { Placement } from "../block-order.ts";
import type { CalleeClobbers } from "../emit/module.ts";
import { NONE, type VirtualRegister, type VirtualRegisterInfo } from "../function.ts";
import { constantLanes } from "./constants.ts";

/** How a target holds values in registers. */
export interface Representation {
  /** The same object for all types whose registers are alike. */
  registerFor(type: Type): VirtualRegisterInfo;
  constantRegister(type: Type, lanes: readonly Constant[]): VirtualRegisterInfo;
  /** The operand whose register already holds `value`, if its operation needs no instruction. */
  sameBitsAs(value: Value): Value | undefined;
}

interface ValueInfo {
  readonly block: Block;
  /** Two instructions have the same epoch if they are in one block with no write to memory between them. */
  readonly epoch: number;
  uses: number;
  /** How many of those are `extract`s. */
  extracts: number;
  register: VirtualRegister;
}

export class Selection<I> {
  readonly placement: Placement<I>;
  readonly registers: VirtualRegisterInfo[] = [];
  readonly calleeClobbers: CalleeClobbers;
  /** What has been selected for the current instruction, in order. */
  sequence: I[] = [];
  private readonly representation: Representation;
  private readonly infos = new MarkMap<ValueInfo>();
  private readonly constants = new Map<string, VirtualRegister>();
  private readonly endEpochs = new Map<Block, number>();
  private block: Block | undefined;
  private epoch = 0;

  constructor(placement: Placement<I>, calleeClobbers: CalleeClobbers, representation: Representation) {
    this.placement = placement;
    this.representation = representation;
    this.calleeClobbers = calleeClobbers;
    let epoch = 0;
    for (const block of placement.blocks.keys()) {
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
    const same = this.representation.sameBitsAs(input);
    if (same) return this.register(same);
    const info = this.infoOf(input);
    if (info.register === NONE) info.register = this.newRegister(input.type);
    return info.register;
  }

  newRegister(type: Type): VirtualRegister {
    return this.registers.push(this.representation.registerFor(type)) - 1;
  }

  /** `lanes` may have just one value, for all lanes. */
  constant(type: Type, lanes: readonly Constant[]): VirtualRegister {
    const key = `${type.name} ${lanes.map((lane) => (Object.is(lane, -0) ? "-0" : lane))}`;
    let register = this.constants.get(key);
    if (register === undefined) {
      register = this.registers.push(this.representation.constantRegister(type, lanes)) - 1;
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

  private infoOf(value: Value): ValueInfo {
    return defined(this.infos.get(value), "the definition of a value");
  }
}

export function hasSideEffect(inst: Value): boolean {
  const { effect } = OPS[inst.op];
  return effect === "writes" || (inst.op === "load" && inst.attr.volatile === true);
}
