// Which value each physical register holds at one point of the code. A value is in at most one register.

import { IN_MEMORY, type Location, NONE, REGISTERS_PER_CLASS, type VirtualRegister } from "../function.ts";

/** The value in each location, or NONE. */
export type Snapshot = Int32Array;

export const classOf = (location: Location): number => Math.floor(location / REGISTERS_PER_CLASS);
export const numberOf = (location: Location): number => location % REGISTERS_PER_CLASS;
/** The location's bit in a mask of its class. */
export const bitOf = (location: Location): number => 1 << (location % REGISTERS_PER_CLASS);

export function lowestIn(registerClass: number, mask: number): Location {
  return REGISTERS_PER_CLASS * registerClass + 31 - Math.clz32(mask & -mask);
}

export function countRegisters(mask: number): number {
  let count = 0;
  for (let rest = mask; rest !== 0; rest &= rest - 1) count++;
  return count;
}

export class RegisterFile {
  /** For each class, a mask of the registers that may be allocated. `free` and `everUsed` are such masks too. */
  readonly allocatable: readonly number[];
  readonly free: number[];
  readonly everUsed: number[];
  readonly contents: Snapshot;
  private readonly locations: Int8Array;

  constructor(allocatable: readonly number[], valueCount: number) {
    this.allocatable = allocatable;
    this.free = [...allocatable];
    this.everUsed = allocatable.map(() => 0);
    this.contents = new Int32Array(REGISTERS_PER_CLASS * allocatable.length).fill(NONE);
    this.locations = new Int8Array(valueCount).fill(IN_MEMORY);
  }

  locationOf(value: VirtualRegister): Location {
    return this.locations[value];
  }

  isFree(location: Location): boolean {
    return location !== IN_MEMORY && (this.free[classOf(location)] & bitOf(location)) !== 0;
  }

  assign(value: VirtualRegister, location: Location): void {
    this.contents[location] = value;
    this.locations[value] = location;
    this.free[classOf(location)] &= ~bitOf(location);
    this.everUsed[classOf(location)] |= bitOf(location);
  }

  /** Does nothing if the value is in no register. */
  release(value: VirtualRegister): void {
    const location = this.locations[value];
    if (location === IN_MEMORY) return;
    this.contents[location] = NONE;
    this.locations[value] = IN_MEMORY;
    this.free[classOf(location)] |= bitOf(location);
  }

  clear(): void {
    for (let location = 0; location < this.contents.length; location++) {
      if (this.contents[location] !== NONE) this.release(this.contents[location]);
    }
  }

  snapshot(): Snapshot {
    return this.contents.slice();
  }
}
