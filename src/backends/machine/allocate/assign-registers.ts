// Assigns registers in one forward walk over the blocks. When none is free it evicts the value whose next use is
// furthest away (Belady's rule), so a live range is split wherever that is needed.
//
// The invariant is that a live value which is in no register is in its stack slot. Each eviction therefore gets a
// spill here, and allocate.ts later replaces a value's spills by one at its definition if that runs less often.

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
import { BlockEntry } from "./block-entry.ts";
import type { Liveness } from "./liveness.ts";
import { bitOf, classOf, lowestIn, RegisterFile, type Snapshot } from "./register-file.ts";

type Block = MachineBlock<MachineInst>;

/** Multiplies the next-use distance of a value that needs no store, so that such values are evicted first. */
const CLEAN_EVICTION_BIAS = 2;

export interface Assignment {
  /** The registers' contents at the start and at the end of each block. */
  readonly entries: readonly Snapshot[];
  readonly exits: readonly Snapshot[];
  /** For each value, the summed frequency of its spills. */
  readonly spillCosts: Float64Array;
  /** For each class, a mask of the registers that hold a value at some point. */
  readonly usedRegisters: number[];
}

/** Fills in each instruction's locations, and each block's `code`. */
export function assignRegisters(
  fn: MachineFunction<MachineInst>,
  liveness: Liveness,
  allocatable: readonly number[],
): Assignment {
  const assigner = new Assigner(fn, liveness, allocatable);
  for (const block of fn.blocks) assigner.assignBlock(block);
  return assigner;
}

class Assigner implements Assignment {
  readonly entries: Snapshot[] = [];
  readonly exits: Snapshot[] = [];
  readonly spillCosts: Float64Array;
  private readonly fn: MachineFunction<MachineInst>;
  private readonly liveness: Liveness;
  private readonly file: RegisterFile;
  private readonly blockEntry: BlockEntry;
  /** For each value, a block parameter that it is passed to. Sharing the parameter's register saves a move. */
  private readonly hints: Int32Array;
  /** For each parameter, its register, or one that an argument for it already has. */
  private readonly preferred: Int8Array;
  /** For each value, the index of the latest block that it is live out of, and of the latest that stored or loaded it. */
  private readonly liveOutOf: Int32Array;
  private readonly storedIn: Int32Array;
  /** For each class, the registers that the current instruction uses, which cannot be evicted. */
  private readonly locked: number[];
  /** For each loop and class, the registers that are occupied at its header. Other registers are taken first. */
  private readonly loopRegisters = new Map<MachineLoop | undefined, number[]>();
  private block: Block;
  private position = 0;

  constructor(fn: MachineFunction<MachineInst>, liveness: Liveness, allocatable: readonly number[]) {
    const count = fn.registers.length;
    this.fn = fn;
    this.liveness = liveness;
    this.block = fn.blocks[0];
    this.file = new RegisterFile(allocatable, count);
    this.blockEntry = new BlockEntry(fn, liveness, this.file);
    this.spillCosts = new Float64Array(count);
    this.hints = findHints(fn);
    this.preferred = new Int8Array(count).fill(IN_MEMORY);
    this.liveOutOf = new Int32Array(count).fill(-1);
    this.storedIn = new Int32Array(count).fill(-1);
    this.locked = allocatable.map(() => 0);
  }

  get usedRegisters(): number[] {
    return this.file.everUsed;
  }

  assignBlock(block: Block): void {
    const { file } = this;
    this.block = block;
    this.position = this.liveness.starts[block.index];
    this.blockEntry.enter(block, this.exits);
    this.entries.push(file.snapshot());
    for (const param of block.params) this.notePreference(param, file.locationOf(param));
    if (isLoopHeader(block))
      this.loopRegisters.set(
        block.loop,
        file.free.map((free) => ~free),
      );
    this.liveness.markLiveOut(block, this.liveOutOf);
    for (const inst of block.insts) {
      this.position++;
      this.assignInst(inst);
      block.code.push(inst);
    }
    this.exits.push(file.snapshot());
  }

  private assignInst(inst: MachineInst): void {
    const { file, locked } = this;
    const { operands, result, temporary } = inst;
    locked.fill(0);
    if (inst.clobbers) this.vacate(inst.clobbers);
    for (let i = 0; i < operands.length; i++) this.lock(file.locationOf(operands[i]));
    let mayFold = true;
    for (let i = 0; i < operands.length; i++) {
      inst.locations[i] = this.locateOperand(inst, i, mayFold);
      if (inst.locations[i] === IN_MEMORY) mayFold = false;
    }
    if (temporary !== NONE) inst.temporaryLocation = this.occupy(temporary, this.takeRegister(temporary));

    let reusable = 0;
    for (let i = 0; i < operands.length; i++) {
      if (!this.isLastUse(operands[i])) continue;
      const location = inst.locations[i];
      const fits = result !== NONE && location !== IN_MEMORY && classOf(location) === this.classOfValue(result);
      if (fits && inst.reusable & (1 << i)) reusable |= bitOf(location);
      file.release(operands[i]);
    }
    if (result !== NONE) {
      inst.resultLocation = this.occupy(result, this.chooseResultRegister(inst, reusable));
      this.notePreference(this.hints[result], inst.resultLocation, false);
      if (!this.liveness.isUsed(result)) file.release(result);
    }
    if (temporary !== NONE) file.release(temporary);
  }

  /** Reloads the operand if it has to be in a register, or if there is room and it is used again soon. */
  private locateOperand(inst: MachineInst, index: number, mayFold: boolean): Location {
    const value = inst.operands[index];
    const location = this.file.locationOf(value);
    if (inst.memoryOnly & (1 << index)) {
      if (location !== IN_MEMORY) this.spill(value, location);
      return IN_MEMORY;
    }
    if (location !== IN_MEMORY) return location;
    const registerClass = this.classOfValue(value);
    const hasRoom = (this.file.free[registerClass] & ~this.locked[registerClass]) !== 0;
    const isOnlyOperand = inst.operands.indexOf(value) === inst.operands.lastIndexOf(value);
    const canFold = mayFold && (inst.foldable & (1 << index)) !== 0 && isOnlyOperand;
    if (canFold && !(hasRoom && this.isUsedLaterInBlock(value))) return IN_MEMORY;
    const to = this.occupy(value, this.takeRegister(value));
    this.block.code.push({ source: value, from: IN_MEMORY, target: value, to });
    this.storedIn[value] = this.block.index;
    return to;
  }

  /** `reusable` is a mask of the registers that operands have just given up. */
  private chooseResultRegister({ result, isDestructive }: MachineInst, reusable: number): Location {
    const registerClass = this.classOfValue(result);
    const hinted = this.hints[result] === NONE ? IN_MEMORY : this.preferred[this.hints[result]];
    if (hinted !== IN_MEMORY) {
      const isSpare = this.file.isFree(hinted) && !(this.locked[registerClass] & bitOf(hinted));
      if (reusable & bitOf(hinted) || (isSpare && !(isDestructive && reusable))) return hinted;
    }
    if (reusable === 0) return this.takeRegister(result);
    // A chain of two-address instructions that stays in a loop parameter's register needs no move on the back edge.
    const carried = reusable & (this.loopRegisters.get(this.block.loop)?.[registerClass] ?? 0);
    return lowestIn(registerClass, carried || reusable);
  }

  /** A register that is not locked, evicting its value if need be. */
  private takeRegister(value: VirtualRegister): Location {
    const registerClass = this.classOfValue(value);
    const available = this.file.free[registerClass] & ~this.locked[registerClass];
    if (available === 0) return this.evictFurthest(registerClass);
    const unclaimed = available & ~(this.loopRegisters.get(this.block.loop)?.[registerClass] ?? 0);
    return lowestIn(registerClass, unclaimed || available);
  }

  private evictFurthest(registerClass: number): Location {
    const { file } = this;
    let [victim, furthest] = [IN_MEMORY, -1];
    for (let rest = file.allocatable[registerClass] & ~this.locked[registerClass]; rest !== 0; rest &= rest - 1) {
      const location = lowestIn(registerClass, rest);
      const value = file.contents[location];
      const bias = this.needsNoStore(value) || this.isLoopInvariant(value) ? CLEAN_EVICTION_BIAS : 1;
      const distance = bias * this.liveness.distanceToUse(value, this.position, this.block);
      if (distance > furthest) [victim, furthest] = [location, distance];
    }
    this.spill(file.contents[victim], victim);
    file.release(file.contents[victim]);
    return victim;
  }

  /** Moves the values in clobbered registers to free ones, or else evicts them. */
  private vacate(clobbers: readonly number[]): void {
    const { file } = this;
    for (const [registerClass, mask] of clobbers.entries()) {
      this.locked[registerClass] = mask;
      file.everUsed[registerClass] |= mask;
      for (
        let rest = mask & file.allocatable[registerClass] & ~file.free[registerClass];
        rest !== 0;
        rest &= rest - 1
      ) {
        const from = lowestIn(registerClass, rest);
        const value = file.contents[from];
        const unclobbered = file.free[registerClass] & ~mask;
        file.release(value);
        if (unclobbered === 0) {
          this.spill(value, from);
          continue;
        }
        const to = lowestIn(registerClass, unclobbered);
        file.assign(value, to);
        this.block.code.push({ source: value, from, target: value, to });
      }
    }
  }

  private spill(value: VirtualRegister, from: Location): void {
    if (this.needsNoStore(value)) return;
    this.storedIn[value] = this.block.index;
    this.spillCosts[value] += this.block.frequency;
    this.block.code.push({ source: value, from, target: value, to: IN_MEMORY });
  }

  private needsNoStore(value: VirtualRegister): boolean {
    return this.storedIn[value] === this.block.index || this.fn.registers[value].constant !== undefined;
  }

  private isLoopInvariant(value: VirtualRegister): boolean {
    return this.liveness.definingBlock[value] < (this.block.loop?.first ?? 0);
  }

  private isLastUse(value: VirtualRegister): boolean {
    if (this.liveOutOf[value] === this.block.index || this.isUsedLaterInBlock(value)) return false;
    // A constant that the loop's header has in a register is needed again on the next iteration.
    const { loop } = this.block;
    return !(loop && this.fn.registers[value].constant && this.entries[loop.first].includes(value));
  }

  private isUsedLaterInBlock(value: VirtualRegister): boolean {
    return this.liveness.useAfter(value, this.position) < this.liveness.starts[this.block.index + 1];
  }

  private occupy(value: VirtualRegister, location: Location): Location {
    this.file.assign(value, location);
    this.lock(location);
    return location;
  }

  private lock(location: Location): void {
    if (location !== IN_MEMORY) this.locked[classOf(location)] |= bitOf(location);
  }

  private notePreference(param: VirtualRegister, location: Location, overrides = true): void {
    if (param !== NONE && (overrides || this.preferred[param] === IN_MEMORY)) this.preferred[param] = location;
  }

  private classOfValue(value: VirtualRegister): number {
    return this.fn.registers[value].registerClass;
  }
}

/** Register hints. A value that reaches a loop's parameter through a join's parameter is hinted to the loop's. */
function findHints({ blocks, registers }: MachineFunction<MachineInst>): Int32Array {
  const hints = new Int32Array(registers.length).fill(NONE);
  for (const block of blocks.toReversed()) {
    for (const { to, args } of block.edges) {
      const isBackEdge = to.index <= block.index;
      for (const [index, arg] of args.entries()) {
        const param = to.params[index];
        const isForwarded = !isLoopHeader(to) && hints[param] !== NONE;
        if (isBackEdge || hints[arg] === NONE) hints[arg] = isForwarded ? hints[param] : param;
      }
    }
  }
  return hints;
}
