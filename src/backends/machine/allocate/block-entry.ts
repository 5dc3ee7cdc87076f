// Chooses which values are in registers when a block starts, after Braun and Hack's "Register Spilling and
// Live-Range Splitting for SSA-Form Programs". Edges that disagree with the choice get moves later.

import { defined } from "../../../support/assert.ts";
import {
  IN_MEMORY,
  isLoopHeader,
  type Location,
  type MachineBlock,
  type MachineFunction,
  type MachineInst,
  type MachineLoop,
  NONE,
  type VirtualRegister,
} from "../function.ts";
import type { Liveness } from "./liveness.ts";
import { countRegisters, lowestIn, type RegisterFile, type Snapshot } from "./register-file.ts";

type Block = MachineBlock<MachineInst>;

/** Registers that a loop's header leaves free, so that its first instructions need not spill. */
const WORKING_REGISTERS = 2;

export class BlockEntry {
  private readonly fn: MachineFunction<MachineInst>;
  private readonly liveness: Liveness;
  private readonly file: RegisterFile;
  /** For each value, the index of the latest block that it was found live into. */
  private readonly liveInto: Int32Array;

  constructor(fn: MachineFunction<MachineInst>, liveness: Liveness, file: RegisterFile) {
    this.fn = fn;
    this.liveness = liveness;
    this.file = file;
    this.liveInto = new Int32Array(fn.registers.length).fill(-1);
  }

  /** Sets the register file for the start of `block`. `exits` has the state at the end of each earlier block. */
  enter(block: Block, exits: readonly Snapshot[]): void {
    this.file.clear();
    if (block.index === 0) return;
    for (const value of this.liveness.liveIn[block.index]) this.liveInto[value] = block.index;
    const predecessor = this.primaryPredecessor(block, exits);
    const before = exits[predecessor.index];
    const { args } = defined(predecessor.edges.find(({ to }) => to === block));
    const argumentOf = new Map(block.params.map((param, index) => [param, args[index]]));
    const incoming = (value: VirtualRegister): Location => before.indexOf(argumentOf.get(value) ?? value);
    const params = block.params.filter((param) => this.liveness.isUsed(param));

    if (isLoopHeader(block)) this.place(this.chooseForLoop(block, defined(block.loop), params, before), incoming);
    else this.place([...this.survivors(block, before), ...this.inRegistersFirst(params, incoming)], incoming);
  }

  /** The predecessor that has spilled the fewest live values. The other edges get moves to match it. */
  private primaryPredecessor(block: Block, exits: readonly Snapshot[]): Block {
    const earlier = this.liveness.predecessors[block.index].filter(({ index }) => index < block.index);
    if (earlier.length === 1) return earlier[0];
    const kept = earlier.map(
      ({ index }) => exits[index].filter((value) => this.liveInto[value] === block.index).length,
    );
    return earlier[kept.indexOf(kept.reduce((a, b) => Math.max(a, b)))];
  }

  private survivors(block: Block, before: Snapshot): VirtualRegister[] {
    const { liveness } = this;
    const start = liveness.starts[block.index];
    const isJoin = liveness.predecessors[block.index].length > 1;
    const result: VirtualRegister[] = [];
    for (const value of before) {
      if (value === NONE) continue;
      // Other edges into a join would have to load a constant, so it stays only if the enclosing loop will use it.
      const isWanted = this.fn.registers[value].constant
        ? !isJoin ||
          (block.loop !== undefined && liveness.distanceToUse(value, start, block) < this.lengthOf(block.loop))
        : this.liveInto[value] === block.index;
      if (isWanted) result.push(value);
    }
    return result;
  }

  private lengthOf({ first, last }: MachineLoop): number {
    return this.liveness.starts[last + 1] - this.liveness.starts[first];
  }

  private inRegistersFirst(
    values: VirtualRegister[],
    incoming: (value: VirtualRegister) => Location,
  ): VirtualRegister[] {
    return values.sort((a, b) => Number(incoming(a) === IN_MEMORY) - Number(incoming(b) === IN_MEMORY));
  }

  /**
   * The parameters that are used soonest, and then as many loop invariants as fit beside the loop's own values at
   * their peak, the most used first. The other invariants stay in memory, where an instruction can often read them.
   */
  private chooseForLoop(
    header: Block,
    loop: MachineLoop,
    params: VirtualRegister[],
    before: Snapshot,
  ): VirtualRegister[] {
    const { liveness } = this;
    const { registers } = this.fn;
    const { pressure, useWeights } = liveness.demandOf(loop);
    const start = liveness.starts[header.index];
    const constants = [...useWeights.keys()].filter((value) => registers[value].constant);
    const weightOf = (value: VirtualRegister): number => useWeights.get(value) ?? 0;

    return this.file.allocatable.flatMap((mask, registerClass) => {
      const ofClass = (value: VirtualRegister): boolean => registers[value].registerClass === registerClass;
      const [invariants, carried] = [liveness.liveIn[header.index].filter(ofClass), params.filter(ofClass)];
      const count = countRegisters(mask);
      const ownPeak = Math.max(pressure[registerClass] - invariants.length, carried.length);
      const forCarried = Math.min(count - WORKING_REGISTERS, Math.max(count / 2, count - (ownPeak - carried.length)));
      const candidates = [...invariants, ...constants.filter(ofClass)]
        .filter((value) => weightOf(value) > 0 || before.includes(value))
        .sort((a, b) => weightOf(b) - weightOf(a));
      // An invariant that stays in memory needs a register for a moment at some of its uses.
      const spare = count - ownPeak - (candidates.length > count - ownPeak ? 1 : 0);
      carried.sort((a, b) => liveness.useAfter(a, start) - liveness.useAfter(b, start));
      return [...candidates.slice(0, Math.max(0, spare)), ...carried.slice(0, Math.max(0, forCarried))];
    });
  }

  /** Gives each value the register that it arrives in, if no earlier one took that, or else any that is left. */
  private place(values: readonly VirtualRegister[], incoming: (value: VirtualRegister) => Location): void {
    const { file } = this;
    for (const value of values) {
      const location = incoming(value);
      if (file.isFree(location)) file.assign(value, location);
    }
    for (const value of values) {
      const { registerClass } = this.fn.registers[value];
      if (file.locationOf(value) !== IN_MEMORY || file.free[registerClass] === 0) continue;
      file.assign(value, lowestIn(registerClass, file.free[registerClass]));
    }
  }
}
