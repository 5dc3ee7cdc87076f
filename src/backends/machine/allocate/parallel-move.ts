// Sequentialises a parallel move: each move runs before the one that overwrites its source, and a cycle is broken
// by saving one source in a spare register or a scratch slot. No target copies from memory to memory, so that goes
// through a register.

import { IN_MEMORY, type Location, type Move, type VirtualRegister, type VirtualRegisterInfo } from "../function.ts";
import { bitOf, lowestIn } from "./register-file.ts";
import type { StackSlots } from "./stack-slots.ts";

export class MoveSequencer {
  private readonly registers: VirtualRegisterInfo[];
  private readonly slots: StackSlots;
  private readonly usedRegisters: number[];
  private readonly allocatable: readonly number[];
  private readonly scratchValues = new Map<string, VirtualRegister>();

  constructor(registers: VirtualRegisterInfo[], slots: StackSlots, allocatable: readonly number[], used: number[]) {
    this.registers = registers;
    this.slots = slots;
    this.allocatable = allocatable;
    this.usedRegisters = used;
  }

  /** `valueIn` gives a value that a register holds before the moves or after them, if there is one. */
  sequence(parallel: readonly Move[], valueIn: (location: Location) => VirtualRegister | undefined): Move[] {
    const moves = parallel.filter((move) => this.sourceOf(move) !== this.targetOf(move));
    const isInMemory = ({ from, to }: Move): boolean => from === IN_MEMORY && to === IN_MEMORY;
    // A move within memory would need the spare register too.
    const spareFor = moves.some(isInMemory) ? () => IN_MEMORY : (move: Move) => this.spareRegister(move, valueIn);
    return this.order(moves, spareFor).flatMap((move) => (isInMemory(move) ? this.viaRegister(move, valueIn) : move));
  }

  private order(moves: Move[], spareFor: (move: Move) => Location): Move[] {
    const writers = new Map(moves.map((move) => [this.targetOf(move), move]));
    const readerCounts = new Map<number, number>();
    for (const move of moves) readerCounts.set(this.sourceOf(move), (readerCounts.get(this.sourceOf(move)) ?? 0) + 1);
    const ordered: Move[] = [];
    /** Emits a move that nothing waits for, and then the chain of those that waited only for it. */
    const emitChain = (first: Move | undefined): void => {
      for (let move = first; move && !readerCounts.get(this.targetOf(move)); move = writers.get(this.sourceOf(move))) {
        ordered.push(move);
        writers.delete(this.targetOf(move));
        readerCounts.set(this.sourceOf(move), (readerCounts.get(this.sourceOf(move)) ?? 0) - 1);
      }
    };
    for (const move of writers.values()) emitChain(move);
    // Only disjoint cycles are left.
    for (const move of writers.values()) {
      const spare = spareFor(move);
      const saved = spare === IN_MEMORY ? this.scratch("cycle", this.registers[move.target]) : move.target;
      ordered.push({ ...move, target: saved, to: spare });
      writers.delete(this.targetOf(move));
      readerCounts.set(this.sourceOf(move), 0);
      emitChain(writers.get(this.sourceOf(move)));
      ordered.push({ ...move, source: saved, from: spare });
    }
    return ordered;
  }

  private viaRegister(move: Move, valueIn: (location: Location) => VirtualRegister | undefined): Move[] {
    const { registerClass } = this.registers[move.target];
    const through = (location: Location): Move[] => [
      { ...move, to: location },
      { ...move, source: move.target, from: location },
    ];
    const spare = this.spareRegister(move, valueIn);
    if (spare !== IN_MEMORY) return through(spare);
    const borrowed = lowestIn(registerClass, this.allocatable[registerClass]);
    const saved = this.scratch("borrowed", this.registers[valueIn(borrowed) ?? move.target]);
    return [
      { source: saved, from: borrowed, target: saved, to: IN_MEMORY },
      ...through(borrowed),
      { source: saved, from: IN_MEMORY, target: saved, to: borrowed },
    ];
  }

  /** A register for the move's value that holds nothing before the moves or after them, or IN_MEMORY. */
  private spareRegister(move: Move, valueIn: (location: Location) => VirtualRegister | undefined): Location {
    const { registerClass } = this.registers[move.target];
    for (let rest = this.allocatable[registerClass]; rest !== 0; rest &= rest - 1) {
      const location = lowestIn(registerClass, rest);
      if (valueIn(location) !== undefined) continue;
      this.usedRegisters[registerClass] |= bitOf(location);
      return location;
    }
    return IN_MEMORY;
  }

  /** A scratch value of the given class and size, with a stack slot of its own. */
  private scratch(purpose: string, { registerClass, sizeBytes }: VirtualRegisterInfo): VirtualRegister {
    const key = `${purpose} ${registerClass} ${sizeBytes}`;
    let value = this.scratchValues.get(key);
    if (value === undefined) {
      value = this.registers.push({ registerClass, sizeBytes, constant: undefined }) - 1;
      this.slots.offsets.set(value, this.slots.reserve(sizeBytes));
      this.scratchValues.set(key, value);
    }
    return value;
  }

  private sourceOf({ source, from }: Move): number {
    return this.identify(source, from);
  }

  private targetOf({ target, to }: Move): number {
    return this.identify(target, to);
  }

  /** A distinct key for each register and stack slot. Constants are never written, so they all share one key. */
  private identify(value: VirtualRegister, location: Location): number {
    if (location !== IN_MEMORY) return location;
    return -2 - (this.slots.offsets.get(value) ?? -1);
  }
}
