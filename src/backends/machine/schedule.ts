// Instruction scheduling before register allocation, after Goodman and Hsu's integrated prepass scheduling.
//
// The vectoriser advances all the vectors of a gang in step, which hides latency but multiplies the live values.
// That order is kept while registers last. Near the limit, the scheduler picks the ready instruction that frees the
// most, and among equals the one that became ready last, which finishes one vector's chain before starting another.
// A block is reordered only if that clearly lowers its excess of live values over registers.

import type { MachineBlock, MachineFunction, MachineInst, VirtualRegister } from "./function.ts";
import { NONE } from "./function.ts";

/** The scheduler starts to save registers when only this many are free. */
const SPARE_REGISTERS = 2;
/** It then looks at this many of the nodes that became ready last, which keeps it linear. */
const MAX_CANDIDATES = 12;
/** If more of the excess remains, it is of long-lived values that any order spills, and the latency is better kept hidden. */
const MAX_EXCESS_SHARE = 0.75;

/** A bundle of instructions, in the block's dependence graph. */
interface Node<I> {
  readonly insts: I[];
  readonly operands: VirtualRegister[];
  readonly successors: Node<I>[];
  unscheduledPredecessors: number;
  isScheduled: boolean;
}

/** `limits` gives the number of registers in each class. */
export function scheduleForPressure<I extends MachineInst>(fn: MachineFunction<I>, limits: readonly number[]): void {
  const pressure = new Pressure(fn, limits);
  for (const block of fn.blocks) {
    const excess = pressure.excessOf(block, block.insts);
    if (excess === 0) continue;
    const reordered = listSchedule(block, pressure);
    if (pressure.excessOf(block, reordered) < MAX_EXCESS_SHARE * excess) block.insts = reordered;
  }
}

function listSchedule<I extends MachineInst>(block: MachineBlock<I>, pressure: Pressure): I[] {
  const nodes = buildGraph(block.insts);
  const terminator = nodes[nodes.length - 1];
  const ready: Node<I>[] = [];
  const order: I[] = [];
  pressure.enter(block);
  for (let earliest = 0; nodes[earliest] !== terminator; ) {
    let best = nodes[earliest];
    if (pressure.isHigh) {
      while (ready.at(-1)?.isScheduled) ready.pop();
      let bestGrowth = pressure.growthOf(best);
      for (const node of ready.slice(-MAX_CANDIDATES)) {
        const growth = node.isScheduled ? Number.POSITIVE_INFINITY : pressure.growthOf(node);
        if (growth <= bestGrowth) [best, bestGrowth] = [node, growth];
      }
    }
    best.isScheduled = true;
    for (const inst of best.insts) {
      order.push(inst);
      pressure.advance(inst);
    }
    for (const successor of best.successors.toReversed()) {
      if (--successor.unscheduledPredecessors === 0 && successor !== terminator) ready.push(successor);
    }
    while (nodes[earliest].isScheduled) earliest++;
  }
  return order.concat(terminator.insts);
}

/** Writes to memory keep their order among themselves and with reads. */
function buildGraph<I extends MachineInst>(insts: readonly I[]): Node<I>[] {
  const nodes: Node<I>[] = [];
  const definers = new Map<VirtualRegister, Node<I>>();
  let lastWrite: Node<I> | undefined;
  let readsSince: Node<I>[] = [];
  for (const inst of insts) {
    if (!inst.isBundled)
      nodes.push({ insts: [], operands: [], successors: [], unscheduledPredecessors: 0, isScheduled: false });
    const node = nodes[nodes.length - 1];
    const dependOn = (earlier: Node<I> | undefined): void => {
      if (!earlier || earlier === node) return;
      earlier.successors.push(node);
      node.unscheduledPredecessors++;
    };
    node.insts.push(inst);
    for (const operand of inst.operands) {
      if (definers.get(operand) !== node) node.operands.push(operand);
      dependOn(definers.get(operand));
    }
    definers.set(inst.result, node);
    if (inst.effect !== "pure") dependOn(lastWrite);
    if (inst.effect === "reads") readsSince.push(node);
    if (inst.effect === "writes") {
      for (const read of readsSince) dependOn(read);
      [lastWrite, readsSince] = [node, []];
    }
  }
  return nodes;
}

/** Counts the live values that one block uses or defines. Those that only pass through it can be spilled elsewhere. */
class Pressure {
  private readonly fn: MachineFunction<MachineInst>;
  private readonly limits: readonly number[];
  private readonly live: number[];
  private readonly definingBlock: Int32Array;
  private readonly lastUsingBlock: Int32Array;
  /** The uses that the current block has yet to reach. A value that outlives the block has one more. */
  private readonly usesLeft: Int32Array;
  private readonly countedIn: Int32Array;
  private visit = 0;

  constructor(fn: MachineFunction<MachineInst>, limits: readonly number[]) {
    this.fn = fn;
    this.limits = limits;
    this.live = limits.map(() => 0);
    const count = fn.registers.length;
    [this.definingBlock, this.lastUsingBlock] = [new Int32Array(count), new Int32Array(count)];
    [this.usesLeft, this.countedIn] = [new Int32Array(count), new Int32Array(count)];
    for (const { index, params, insts, edges } of fn.blocks) {
      for (const param of params) this.definingBlock[param] = index;
      for (const { result, operands } of insts) {
        if (result !== NONE) this.definingBlock[result] = index;
        for (let i = 0; i < operands.length; i++) this.lastUsingBlock[operands[i]] = index;
      }
      for (const { args } of edges) for (const arg of args) this.lastUsingBlock[arg] = index + 1;
    }
  }

  get isHigh(): boolean {
    return this.live.some((_, registerClass) => this.isShort(registerClass));
  }

  enter({ index, loop, insts }: MachineBlock<MachineInst>): void {
    this.live.fill(0);
    this.visit++;
    const count = (value: VirtualRegister): void => {
      this.countedIn[value] = this.visit;
      this.usesLeft[value] = Number(
        this.lastUsingBlock[value] > index || this.definingBlock[value] < (loop?.first ?? 0),
      );
    };
    for (const { result, operands } of insts) {
      for (let i = 0; i < operands.length; i++) {
        const value = operands[i];
        if (this.countedIn[value] !== this.visit) {
          count(value);
          this.add(value, 1);
        }
        this.usesLeft[value]++;
      }
      if (result !== NONE) count(result);
    }
  }

  advance({ result, operands }: MachineInst): void {
    for (let i = 0; i < operands.length; i++) if (--this.usesLeft[operands[i]] === 0) this.add(operands[i], -1);
    if (result !== NONE && this.usesLeft[result] > 0) this.add(result, 1);
  }

  /** The cost of an order: the sum, over its definitions, of the live values in excess of their class's registers. */
  excessOf(block: MachineBlock<MachineInst>, insts: readonly MachineInst[]): number {
    this.enter(block);
    let excess = 0;
    for (const inst of insts) {
      this.advance(inst);
      if (inst.result === NONE) continue;
      const { registerClass } = this.fn.registers[inst.result];
      excess += Math.max(0, this.live[registerClass] - this.limits[registerClass]);
    }
    return excess;
  }

  /** How many more values of the classes that are short of registers would be live after the node. */
  growthOf({ insts, operands }: Node<MachineInst>): number {
    const weightOf = (value: VirtualRegister): number => {
      const info = this.fn.registers[value];
      return Number(value !== NONE && !info.constant && this.isShort(info.registerClass));
    };
    let growth = weightOf(insts[insts.length - 1].result);
    for (const value of operands) {
      const uses = operands.reduce((sum, other) => sum + Number(other === value), 0);
      if (this.usesLeft[value] === uses) growth -= weightOf(value) / uses;
    }
    return growth;
  }

  private isShort(registerClass: number): boolean {
    return this.live[registerClass] > 0 && this.live[registerClass] + SPARE_REGISTERS >= this.limits[registerClass];
  }

  private add(value: VirtualRegister, change: number): void {
    const { registerClass, constant } = this.fn.registers[value];
    if (!constant) this.live[registerClass] += change;
  }
}
