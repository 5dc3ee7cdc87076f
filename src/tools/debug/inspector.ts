// Answers a front end's questions while a launch is stopped.

import type { Location } from "../../ir/core/debug.ts";
import type { Triple } from "../../ir/core/kernel.ts";
import { defined } from "../../support/assert.ts";
import { messageOf } from "../../support/message-of.ts";
import type { Debuggee, Evaluator } from "./evaluator.ts";
import { STATE } from "./layout.ts";
import type { Item, Machine } from "./machine.ts";
import type { Frame, Inspector, Member, MemorySpace, Shown } from "./protocol.ts";
import { describeId } from "./protocol.ts";
import { type Datum, datumAt, dumpBytes, offsetOf, partsOf, spellValue } from "./values.ts";
import type { Watches } from "./watches.ts";

/** Deeper than any call, so that a step stops at the very next line. */
export const ANY_DEPTH = 2 ** 30;

type Region = readonly [address: bigint, sizeBytes: number];

export interface Stopped {
  readonly debuggee: Debuggee;
  readonly machine: Machine;
  readonly evaluator: Evaluator;
  readonly watches: Watches;
}

export class LaunchInspector implements Inspector {
  private readonly at: Stopped;
  private readonly shown: Datum[] = [];

  constructor(at: Stopped) {
    this.at = at;
  }

  async group(workItem: Triple): Promise<Member[]> {
    const { machine } = this.at;
    const items = machine.itemsOf(machine.find(workItem).group);
    return items.map((item) => ({ workItem: machine.globalId(item), state: this.stateOf(item) }));
  }

  async start(workItem: Triple): Promise<void> {
    const item = this.at.machine.find(workItem);
    if (this.stateOf(item) === "not started") await this.at.machine.run(item.group, item, ANY_DEPTH);
  }

  async stack(workItem: Triple): Promise<Frame[]> {
    const { machine, debuggee, evaluator } = this.at;
    const item = machine.find(workItem);
    return this.placesOf(item).map((place) => {
      const args = [...debuggee.map.visibleAt(place)]
        .filter(([, { variable }]) => debuggee.code.parameters.has(defined(variable.location).span))
        .map(([name, placed]) => `${name}=${spellValue(evaluator.variable(item, placed))}`);
      return { name: place.scope.functionName, arguments: args.join(", "), ...debuggee.map.lineOf(place) };
    });
  }

  async variables(workItem: Triple, frame: number): Promise<Shown[]> {
    const { machine, debuggee, evaluator } = this.at;
    const item = machine.find(workItem);
    const visible = debuggee.map.visibleAt(this.placeOf(item, frame));
    return [...visible].map(([name, placed]) => this.show(name, evaluator.variable(item, placed)));
  }

  async evaluate(workItem: Triple, frame: number, expression: string): Promise<Shown> {
    const item = this.at.machine.find(workItem);
    return this.show(expression, await this.at.evaluator.evaluate(item, this.placeOf(item, frame), expression));
  }

  /** Names mean what they do in this work-item. One that has ended still has its last values. */
  async across(workItem: Triple, expression: string): Promise<Shown[]> {
    const { machine, evaluator } = this.at;
    const asking = machine.find(workItem);
    const place = this.placeOf(asking, 0);
    const { type } = await evaluator.evaluate(asking, place, expression);
    const values: Shown[] = [];
    for (const item of machine.itemsOf(asking.group)) {
      const name = describeId(machine.globalId(item));
      const absent = (why: string): Shown => ({ name, value: `<${why}>`, type: type.name, reference: 0 });
      if (this.stateOf(item) === "not started") values.push(absent("not started"));
      else {
        const value = evaluator.evaluate(item, place, expression).then((datum) => this.show(name, datum));
        values.push(await value.catch((error) => absent(messageOf(error))));
      }
    }
    return values;
  }

  async parts(reference: number): Promise<Shown[]> {
    const datum = this.shown[reference - 1];
    if (!datum) throw new Error("that value is no longer there");
    const { type, view } = datum;
    if (type.kind !== "pointer") return partsOf(datum).map(([name, part]) => this.show(name, part));
    return [this.show("[0]", datumAt(this.at.evaluator.memory, view.getBigUint64(0, true), type.pointee))];
  }

  async watch(workItem: Triple, expression: string, id: number): Promise<void> {
    const item = this.at.machine.find(workItem);
    this.at.watches.add(id, expression, await this.at.evaluator.evaluate(item, this.placeOf(item, 0), expression));
  }

  async unwatch(id: number): Promise<boolean> {
    return this.at.watches.remove(id);
  }

  async memory(workItem: Triple, space: MemorySpace, hex: string, sizeBytes: number): Promise<string[]> {
    const regions = this.regionsOf(this.at.machine.find(workItem), space);
    const dump = (address: bigint, size: number): string[] =>
      dumpBytes(address, new Uint8Array(this.at.evaluator.memory, offsetOf(address), size));
    if (!hex) return regions.flatMap(([start, size]) => dump(start, size));
    const address = BigInt(`0x${hex}`);
    const offset = offsetOf(address);
    const isInside = regions.some(
      ([start, size]) => offset >= offsetOf(start) && offset + sizeBytes <= offsetOf(start) + size,
    );
    if (!isInside) throw new Error("Invalid memory address.");
    return dump(address, sizeBytes);
  }

  private regionsOf(item: Item, space: MemorySpace): Region[] {
    const { machine, debuggee, evaluator } = this.at;
    const variables = debuggee.code.variables
      .filter(({ variable }) => variable.space === space && variable.name && variable.sourceType)
      .map((placed): Region => [defined(evaluator.variable(item, placed).address), placed.variable.sizeBytes]);
    const args = machine.launch.args.flatMap((arg, index): Region[] => {
      if (space === "local" && arg.kind === "local") {
        return [[item.group.memory.address + BigInt(machine.localOffsets[index]), arg.sizeBytes]];
      }
      const range = space === "global" && "memory" in arg ? arg.memory : undefined;
      return range ? [[range.allocation.address + BigInt(range.offsetBytes), range.sizeBytes]] : [];
    });
    return [...variables, ...args];
  }

  private stateOf(item: Item): Member["state"] {
    const state = this.at.machine.stateOf(item);
    if (state === STATE.DONE) return "finished";
    if (state === STATE.WAITING) return "at a barrier";
    return this.at.machine.siteOf(item) < 0 ? "not started" : "running";
  }

  private placesOf(item: Item): Location[] {
    const { machine, debuggee } = this.at;
    const places: Location[] = [];
    if (machine.stateOf(item) === STATE.DONE) return places;
    for (let place = debuggee.code.sites[machine.siteOf(item)]; place; place = place.inlinedAt) places.push(place);
    return places;
  }

  private placeOf(item: Item, frame: number): Location {
    const place = this.placesOf(item).at(frame);
    if (!place) throw new Error(`the work-item is ${this.stateOf(item)}`);
    return place;
  }

  private show(name: string, datum: Datum): Shown {
    const { type } = datum;
    const hasParts = type.kind === "pointer" ? type.pointee.kind !== "opaque" : partsOf(datum, 1).length > 0;
    return { name, value: spellValue(datum), type: type.name, reference: hasParts ? this.shown.push(datum) : 0 };
  }
}
