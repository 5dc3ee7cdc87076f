// The watchpoints of a launch. Whenever a work-item suspends, the scheduler compares their bytes with a copy.

import type { SourceType } from "../../../ir/core/debug.ts";
import { bytesOf } from "../../instrument/memory.ts";
import { ANY_GROUP, CONTROL, MAX_WATCHED_BYTES, MAX_WATCHPOINTS, WATCH } from "../runtime/layout.ts";
import type { Machine } from "./machine.ts";
import { type Datum, formatValue } from "./values.ts";

export interface Watchpoint {
  readonly id: number;
  readonly expression: string;
  readonly type: SourceType;
  /** For private and local memory, `offset` is in the memory of this group. Otherwise it is an address. */
  readonly group: number;
  readonly offset: number;
}

export class Watchpoints {
  private readonly machine: Machine;
  private list: Watchpoint[] = [];

  constructor(machine: Machine) {
    this.machine = machine;
  }

  /** `group` is that of the work-item in which the expression was evaluated. */
  add(id: number, expression: string, { address, type }: Datum, group: number): void {
    if (address === undefined) throw new Error(`'${expression}' is not an object in memory`);
    if (type.sizeBytes > MAX_WATCHED_BYTES) throw new Error(`at most ${MAX_WATCHED_BYTES} bytes can be watched`);
    if (this.list.length === MAX_WATCHPOINTS) throw new Error(`there can be at most ${MAX_WATCHPOINTS} watchpoints`);
    const memory = this.machine.memoryOf(group);
    const inGroup = Number(address - (memory?.address ?? 0n));
    const place =
      memory && inGroup >= 0 && inGroup < memory.range.sizeBytes
        ? { group, offset: inGroup }
        : { group: ANY_GROUP, offset: Number(address) };
    this.list.push({ id, expression, type, ...place });
    this.synchronise();
  }

  /** With no id, removes every watchpoint. */
  remove(id?: number): void {
    this.list = this.list.filter((watchpoint) => watchpoint.id !== (id ?? watchpoint.id));
    this.synchronise();
  }

  at(index: number): Watchpoint {
    return this.list[index];
  }

  /** The value of each, as it is now. */
  values(): string[] {
    return this.list.map((watchpoint) => format(watchpoint, this.contentsOf(watchpoint)));
  }

  /** The value that the scheduler last compared it with. */
  previousValue(index: number): string {
    return format(this.list[index], this.copyOf(index));
  }

  /** Gives the scheduler the watchpoints, with their present contents. */
  synchronise(): void {
    const { machine } = this;
    machine.set("watch_count", this.list.length);
    for (const [index, watchpoint] of this.list.entries()) {
      machine.set("watches", watchpoint.group, index * WATCH.bytes + WATCH.at.group);
      machine.set("watches", watchpoint.offset, index * WATCH.bytes + WATCH.at.address);
      machine.set("watches", watchpoint.type.sizeBytes, index * WATCH.bytes + WATCH.at.size);
      this.copyOf(index).set(this.contentsOf(watchpoint));
    }
  }

  private copyOf(index: number): Uint8Array {
    const start = CONTROL.at.watches + index * WATCH.bytes + WATCH.at.bytes;
    return bytesOf(this.machine.control).subarray(start, start + MAX_WATCHED_BYTES);
  }

  /** A group's memory is zero when it starts. */
  private contentsOf({ group, offset, type: { sizeBytes } }: Watchpoint): Uint8Array {
    if (group === ANY_GROUP) return this.machine.memory.read(BigInt(offset), sizeBytes);
    const memory = this.machine.memoryOf(group);
    return memory ? bytesOf(memory).subarray(offset, offset + sizeBytes) : new Uint8Array(sizeBytes);
  }
}

function format({ type }: Watchpoint, bytes: Uint8Array): string {
  return formatValue({ type, view: new DataView(bytes.buffer, bytes.byteOffset, type.sizeBytes) });
}
