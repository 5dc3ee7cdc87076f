// Gives each spilled value a stack slot. A block parameter is first coalesced with those of its arguments whose
// live ranges do not overlap its own, which saves a copy from memory to memory on the edge. A linear scan over
// the resulting groups then reuses slots.

import type { MachineFunction, MachineInst, VirtualRegister } from "../function.ts";
import type { Liveness } from "./liveness.ts";

/** From one position up to, but not including, another. */
type Range = readonly [start: number, end: number];

interface Group {
  readonly sizeBytes: number;
  readonly members: VirtualRegister[];
  /** Disjoint, and in order. */
  readonly ranges: Range[];
}

export class StackSlots {
  /** From the start of the spill area, which must be aligned for the largest value. */
  readonly offsets = new Map<VirtualRegister, number>();
  sizeBytes = 0;

  reserve(sizeBytes: number): number {
    const offset = Math.ceil(this.sizeBytes / sizeBytes) * sizeBytes;
    this.sizeBytes = offset + sizeBytes;
    return offset;
  }
}

export function assignStackSlots(
  fn: MachineFunction<MachineInst>,
  liveness: Liveness,
  isSpilled: Uint8Array,
): StackSlots {
  const groups = findLiveRanges(fn, liveness, isSpilled);
  for (const block of fn.blocks.toSorted((a, b) => b.frequency - a.frequency)) {
    for (const { to, args } of block.edges) {
      for (const [index, arg] of args.entries()) coalesce(groups, groups.get(arg), groups.get(to.params[index]));
    }
  }
  return scan([...new Set(groups.values())]);
}

function findLiveRanges(
  { blocks, registers }: MachineFunction<MachineInst>,
  liveness: Liveness,
  isSpilled: Uint8Array,
): Map<VirtualRegister, Group> {
  const groups = new Map<VirtualRegister, Group>();
  const liveOutOf = new Int32Array(registers.length).fill(-1);
  for (const block of blocks) {
    const [blockStart, blockEnd] = [liveness.starts[block.index], liveness.starts[block.index + 1]];
    liveness.markLiveOut(block, liveOutOf);
    const addRange = (value: VirtualRegister): void => {
      if (!isSpilled[value]) return;
      const start = Math.max(blockStart, liveness.definitions[value]);
      const end = liveOutOf[value] === block.index ? blockEnd : liveness.useBefore(value, blockEnd);
      const group = groups.get(value) ?? { sizeBytes: registers[value].sizeBytes, members: [value], ranges: [] };
      groups.set(value, group);
      const last = group.ranges.at(-1);
      if (last?.[1] === start) group.ranges[group.ranges.length - 1] = [last[0], end];
      else group.ranges.push([start, end]);
    };
    for (const value of liveness.liveIn[block.index]) addRange(value);
    for (const value of block.params) addRange(value);
    for (const { result } of block.insts) addRange(result);
  }
  return groups;
}

function coalesce(groups: Map<VirtualRegister, Group>, a: Group | undefined, b: Group | undefined): void {
  if (!a || !b || a === b || a.sizeBytes !== b.sizeBytes) return;
  const [small, large] = a.ranges.length < b.ranges.length ? [a, b] : [b, a];
  const overlaps = ([start, end]: Range): boolean => large.ranges[firstEndingAfter(large.ranges, start)]?.[0] < end;
  if (small.ranges.some(overlaps)) return;
  for (const range of small.ranges) large.ranges.splice(firstEndingAfter(large.ranges, range[0]), 0, range);
  for (const member of small.members) {
    large.members.push(member);
    groups.set(member, large);
  }
}

function firstEndingAfter(ranges: readonly Range[], position: number): number {
  let low = 0;
  for (let high = ranges.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (ranges[middle][1] <= position) low = middle + 1;
    else high = middle;
  }
  return low;
}

function scan(groups: Group[]): StackSlots {
  const startOf = ({ ranges }: Group): number => ranges[0][0];
  const endOf = ({ ranges }: Group): number => ranges[ranges.length - 1][1];
  const slots = new StackSlots();
  const byEnd = groups.toSorted((a, b) => endOf(a) - endOf(b));
  const freeBySize = new Map<number, number[]>(groups.map(({ sizeBytes }) => [sizeBytes, []]));
  const offsets = new Map<Group, number>();
  let expired = 0;
  for (const group of groups.sort((a, b) => startOf(a) - startOf(b))) {
    for (; endOf(byEnd[expired]) <= startOf(group); expired++) {
      freeBySize.get(byEnd[expired].sizeBytes)?.push(offsets.get(byEnd[expired]) ?? 0);
    }
    const offset = freeBySize.get(group.sizeBytes)?.pop() ?? slots.reserve(group.sizeBytes);
    offsets.set(group, offset);
    for (const member of group.members) slots.offsets.set(member, offset);
  }
  return slots;
}
