// Liveness of virtual registers, by path exploration: from each use, walk up the predecessors to the definition.
// Also the next-use distances and register pressure that guide spilling.
//
// Positions count through the blocks in order. A block has one for its parameters, one for each instruction, and
// one for the arguments on its edges. Constants have uses, but are in no live set.

import type { VirtualRegister } from "../function.ts";
import { type MachineBlock, type MachineFunction, type MachineInst, type MachineLoop, NONE } from "../function.ts";

type Block = MachineBlock<MachineInst>;

/** Added to a distance for each loop that must end first, so that values used in the loop are kept in preference. */
const LOOP_EXIT_DISTANCE = 100_000;

export interface LoopDemand {
  /** For each register class, the most values that are live at once. */
  readonly pressure: number[];
  /** The summed frequency of each value's uses in the loop. */
  readonly useWeights: Map<VirtualRegister, number>;
}

export class Liveness {
  /** Each block's first position, and then the end of the last block. */
  readonly starts: Int32Array;
  /** By block index: the values that are live on entry, excluding the block's own parameters. */
  readonly liveIn: VirtualRegister[][];
  readonly predecessors: Block[][];
  /** The position and the block of each virtual register's definition; -1 for a constant. */
  readonly definitions: Int32Array;
  readonly definingBlock: Int32Array;
  private readonly fn: MachineFunction<MachineInst>;
  /** The positions of `v`'s uses are those of `uses` from `useStarts[v]` up to `useStarts[v + 1]`, in order. */
  private readonly useStarts: Int32Array;
  private readonly uses: Int32Array;
  private readonly demands = new Map<MachineLoop, LoopDemand>();

  constructor(fn: MachineFunction<MachineInst>, classCount: number) {
    const { blocks, registers } = fn;
    this.fn = fn;
    this.starts = new Int32Array(blocks.length + 1);
    this.liveIn = blocks.map(() => []);
    this.predecessors = blocks.map(() => []);
    this.definitions = new Int32Array(registers.length).fill(-1);
    this.definingBlock = new Int32Array(registers.length).fill(-1);
    this.useStarts = new Int32Array(registers.length + 1);
    for (const block of blocks) this.numberBlock(block);
    for (let value = 0; value < registers.length; value++) this.useStarts[value + 1] += this.useStarts[value];

    this.uses = new Int32Array(this.useStarts[registers.length]);
    const usingBlocks = new Int32Array(this.uses.length);
    const filled = this.useStarts.slice();
    for (const block of blocks) {
      this.forEachUse(block, (value, position) => {
        usingBlocks[filled[value]] = block.index;
        this.uses[filled[value]++] = position;
      });
    }
    this.explorePaths(usingBlocks);
    const lastSeenIn = new Int32Array(registers.length).fill(-1);
    for (const block of blocks) if (block.loop) this.measureDemand(block, classCount, lastSeenIn);
  }

  isUsed(value: VirtualRegister): boolean {
    return this.useStarts[value] < this.useStarts[value + 1];
  }

  /** The position of the first use after `position` in the order of the code, or Infinity. */
  useAfter(value: VirtualRegister, position: number): number {
    const index = this.indexAfter(value, position);
    return index < this.useStarts[value + 1] ? this.uses[index] : Number.POSITIVE_INFINITY;
  }

  /** The position of the last use before `position`, or -1. */
  useBefore(value: VirtualRegister, position: number): number {
    const index = this.indexAfter(value, position - 1) - 1;
    return index >= this.useStarts[value] ? this.uses[index] : -1;
  }

  /** How many instructions run before the next use. It follows back edges, and takes forward branches as not taken. */
  distanceToUse(value: VirtualRegister, position: number, block: Block): number {
    const next = this.useAfter(value, position);
    let exits = 0;
    for (let loop = block.loop; loop; loop = loop.parent) {
      const [start, end] = [this.starts[loop.first], this.starts[loop.last + 1]];
      if (next < end) break;
      const first = this.definitions[value] < start ? this.useAfter(value, start) : end;
      if (first < end) return exits + end - position + first - start;
      exits += LOOP_EXIT_DISTANCE;
    }
    return exits + next - position;
  }

  demandOf(loop: MachineLoop): LoopDemand {
    const demand: LoopDemand = this.demands.get(loop) ?? { pressure: [], useWeights: new Map() };
    this.demands.set(loop, demand);
    return demand;
  }

  /** Sets `marks[v]` to the block's index for each value that is live into a successor. */
  markLiveOut(block: Block, marks: Int32Array): void {
    for (const { to } of block.edges) for (const value of this.liveIn[to.index]) marks[value] = block.index;
  }

  private indexAfter(value: VirtualRegister, position: number): number {
    let low = this.useStarts[value];
    for (let high = this.useStarts[value + 1]; low < high; ) {
      const middle = (low + high) >> 1;
      if (this.uses[middle] <= position) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  private numberBlock(block: Block): void {
    let position = this.starts[block.index];
    const define = (value: VirtualRegister): void => {
      this.definitions[value] = position;
      this.definingBlock[value] = block.index;
    };
    for (const param of block.params) define(param);
    for (const { result } of block.insts) {
      position++;
      if (result !== NONE) define(result);
    }
    this.starts[block.index + 1] = position + 2;
    for (const { to } of block.edges) this.predecessors[to.index].push(block);
    this.forEachUse(block, (value) => this.useStarts[value + 1]++);
  }

  private forEachUse(block: Block, visit: (value: VirtualRegister, position: number) => void): void {
    let position = this.starts[block.index] + 1;
    for (const { operands } of block.insts) {
      for (let i = 0; i < operands.length; i++) visit(operands[i], position);
      position++;
    }
    for (const { args } of block.edges) for (const arg of args) visit(arg, position);
  }

  private explorePaths(usingBlocks: Int32Array): void {
    const lastVisitor = new Int32Array(this.fn.blocks.length).fill(NONE);
    const work: number[] = [];
    for (let value = 0; value < this.definingBlock.length; value++) {
      const home = this.definingBlock[value];
      if (home < 0) continue;
      lastVisitor[home] = value;
      for (let use = this.useStarts[value]; use < this.useStarts[value + 1]; use++) {
        for (let block: number | undefined = usingBlocks[use]; block !== undefined; block = work.pop()) {
          if (lastVisitor[block] === value) continue;
          lastVisitor[block] = value;
          this.liveIn[block].push(value);
          for (const { index } of this.predecessors[block]) work.push(index);
        }
      }
    }
  }

  /** Walks the block backwards, counting live values. A value is live while `lastSeenIn` has the block's index. */
  private measureDemand(block: Block, classCount: number, lastSeenIn: Int32Array): void {
    const { registers } = this.fn;
    const live = new Array<number>(classCount).fill(0);
    const peak = live.slice();
    const enliven = (value: VirtualRegister): void => {
      const { registerClass, constant } = registers[value];
      if (constant || lastSeenIn[value] === block.index) return;
      lastSeenIn[value] = block.index;
      peak[registerClass] = Math.max(peak[registerClass], ++live[registerClass]);
    };
    for (const { to, args } of block.edges) {
      for (const value of this.liveIn[to.index]) enliven(value);
      for (const value of args) enliven(value);
    }
    for (let i = block.insts.length - 1; i >= 0; i--) {
      const { result, operands } = block.insts[i];
      if (result !== NONE && lastSeenIn[result] === block.index) live[registers[result].registerClass]--;
      for (let k = 0; k < operands.length; k++) enliven(operands[k]);
    }
    for (let loop = block.loop; loop; loop = loop.parent) {
      const { pressure, useWeights } = this.demandOf(loop);
      for (const [index, count] of peak.entries()) pressure[index] = Math.max(pressure[index] ?? 0, count);
      const start = this.starts[loop.first];
      this.forEachUse(block, (value) => {
        if (this.definitions[value] < start) useWeights.set(value, (useWeights.get(value) ?? 0) + block.frequency);
      });
    }
  }
}
