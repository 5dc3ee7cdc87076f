// Register allocation for machine IR in SSA form, in time about linear in the size of the function:
//
// 1. Compute liveness.
// 2. Assign registers block by block, spilling by next-use distance.
// 3. Find the moves that each edge needs, where the state at its two ends differs.
// 4. Place spills: a value is stored once at its definition, unless its separate spills run less often.
// 5. Assign stack slots, and put each edge's moves in order.

import {
  IN_MEMORY,
  isMove,
  type Location,
  type MachineBlock,
  type MachineEdge,
  type MachineFunction,
  type MachineInst,
  type Move,
  NONE,
  type VirtualRegister,
} from "../function.ts";
import { type Assignment, assignRegisters } from "./assign-registers.ts";
import { Liveness } from "./liveness.ts";
import { MoveSequencer } from "./parallel-move.ts";
import { assignStackSlots, type StackSlots } from "./stack-slots.ts";

type Block = MachineBlock<MachineInst>;

export interface Allocation {
  readonly slots: StackSlots;
  /** For each class, a mask of the registers that the function writes. */
  readonly usedRegisters: readonly number[];
}

/** `allocatable` has a mask of registers for each class. Fills in locations, each block's `code` and each edge's `moves`. */
export function allocateRegisters(fn: MachineFunction<MachineInst>, allocatable: readonly number[]): Allocation {
  const { blocks, registers } = fn;
  const liveness = new Liveness(fn, allocatable.length);
  const assignment = assignRegisters(fn, liveness, allocatable);
  const { entries, exits, spillCosts, usedRegisters } = assignment;
  const liveInto = new Int32Array(registers.length).fill(-1);
  for (const block of blocks) {
    for (const edge of block.edges) edge.moves = resolveEdge(block, edge, liveness, assignment, liveInto);
  }

  const isSpilled = Uint8Array.from(spillCosts, (cost) => Number(cost > 0));
  const isStoredOnce = Uint8Array.from(spillCosts, (cost, value) =>
    Number(cost > 0 && cost >= blocks[liveness.definingBlock[value]].frequency),
  );
  for (const { params, index } of blocks) {
    for (const param of params) {
      if (liveness.isUsed(param) && !entries[index].includes(param)) isSpilled[param] = isStoredOnce[param] = 1;
    }
  }
  for (const block of blocks) placeSpills(block, entries[block.index], isStoredOnce);

  const slots = assignStackSlots(fn, liveness, isSpilled);
  const sequencer = new MoveSequencer(registers, slots, allocatable, usedRegisters);
  const isAlreadyStored = ({ source, target, to }: Move): boolean =>
    to === IN_MEMORY && isStoredOnce[source] === 1 && slots.offsets.get(source) === slots.offsets.get(target);
  for (const block of blocks) {
    for (const edge of block.edges) {
      if (edge.moves.length === 0) continue;
      const widestIn = (location: Location): VirtualRegister | undefined =>
        [exits[block.index][location], entries[edge.to.index][location]]
          .filter((value) => value !== NONE)
          .sort((a, b) => registers[b].sizeBytes - registers[a].sizeBytes)[0];
      edge.moves = sequencer.sequence(
        edge.moves.filter((move) => !isAlreadyStored(move)),
        widestIn,
      );
    }
  }
  return { slots, usedRegisters };
}

/** The parallel move that takes the state at the end of `block` to the one that the edge's target expects. */
function resolveEdge(
  block: Block,
  { to: successor, args }: MachineEdge<MachineInst>,
  liveness: Liveness,
  { entries, exits, spillCosts }: Assignment,
  liveInto: Int32Array,
): Move[] {
  const [before, after] = [exits[block.index], entries[successor.index]];
  const moves: Move[] = [];
  for (const [index, target] of successor.params.entries()) {
    const source = args[index];
    if (liveness.isUsed(target))
      moves.push({ source, from: before.indexOf(source), target, to: after.indexOf(target) });
  }
  for (const value of liveness.liveIn[successor.index]) liveInto[value] = successor.index;
  for (let location = 0; location < after.length; location++) {
    const [held, wanted] = [before[location], after[location]];
    if (held === wanted) continue;
    if (wanted !== NONE && liveness.definitions[wanted] !== liveness.starts[successor.index]) {
      moves.push({ source: wanted, from: before.indexOf(wanted), target: wanted, to: location });
    }
    if (held !== NONE && liveInto[held] === successor.index && !after.includes(held)) {
      moves.push({ source: held, from: location, target: held, to: IN_MEMORY });
      // The edge into a loop runs as often as the block before it, and an exit as often as the block after it.
      spillCosts[held] += Math.min(block.frequency, successor.frequency);
    }
  }
  return moves;
}

function placeSpills(block: Block, entry: Int32Array, isStoredOnce: Uint8Array): void {
  const code: (MachineInst | Move)[] = [];
  const store = (value: VirtualRegister, from: Location): void => {
    if (isStoredOnce[value] && from !== IN_MEMORY) code.push({ source: value, from, target: value, to: IN_MEMORY });
  };
  for (const param of block.params) store(param, entry.indexOf(param));
  for (const step of block.code) {
    if (!isMove(step)) {
      code.push(step);
      store(step.result, step.resultLocation);
    } else if (step.to !== IN_MEMORY || !isStoredOnce[step.source]) {
      code.push(step);
    }
  }
  block.code = code;
}
