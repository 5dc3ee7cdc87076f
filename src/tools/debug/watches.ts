// The watchpoints of a launch. Before each line, the kernel compares their bytes with a copy.

import { bytesOf } from "./helpers.ts";
import { CONTROL, MAX_WATCHED_BYTES, MAX_WATCHES, WATCH_WORDS } from "./layout.ts";
import type { Group, Machine } from "./machine.ts";
import { type Datum, offsetOf, spellValue } from "./values.ts";

interface Watch {
  readonly expression: string;
  readonly address: bigint;
  readonly datum: Datum;
  readonly now: Uint8Array;
  before: Uint8Array;
}

export class Watches {
  private readonly machine: Machine;
  private readonly watches = new Map<number, Watch>();

  constructor(machine: Machine) {
    this.machine = machine;
  }

  add(id: number, expression: string, datum: Datum): void {
    const { address, view } = datum;
    if (address === undefined) throw new Error(`'${expression}' is not an object in memory`);
    if (view.byteLength > MAX_WATCHED_BYTES) throw new Error(`at most ${MAX_WATCHED_BYTES} bytes can be watched`);
    if (this.watches.size === MAX_WATCHES) throw new Error(`there can be at most ${MAX_WATCHES} watchpoints`);
    const now = new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
    this.watches.set(id, { expression, address, datum, now, before: now.slice() });
    this.publish();
  }

  remove(id: number): boolean {
    const existed = this.watches.delete(id);
    this.publish();
    return existed;
  }

  /** Removes those in a group's memory or, given none, all. */
  forget(group?: Group): void {
    const { offsetBytes = 0, sizeBytes = Number.POSITIVE_INFINITY } = group?.memory.range ?? {};
    for (const [id, { address }] of this.watches) {
      if (offsetOf(address) >= offsetBytes && offsetOf(address) < offsetBytes + sizeBytes) this.remove(id);
    }
  }

  /** The first that has changed, which then counts as seen. */
  takeChange(): { id: number; message: string } | undefined {
    for (const [id, watch] of this.watches) {
      const { expression, datum, now, before } = watch;
      if (now.every((byte, index) => byte === before[index])) continue;
      watch.before = now.slice();
      this.publish();
      const old = spellValue({ type: datum.type, view: new DataView(before.buffer) });
      return { id, message: `${expression} changed from ${old} to ${spellValue(datum)}` };
    }
    return undefined;
  }

  private publish(): void {
    const { words, control } = this.machine;
    words[CONTROL.WATCH_COUNT] = BigInt(this.watches.size);
    for (const [index, { address, before }] of [...this.watches.values()].entries()) {
      const word = CONTROL.WATCHES + index * WATCH_WORDS;
      words.set([address, BigInt(before.length)], word);
      bytesOf(control).set(before, 8 * (word + 2));
    }
  }
}
