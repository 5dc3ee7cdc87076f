// Answers a front end's questions while a launch is stopped.

import type { Location } from "../../../ir/core/debug.ts";
import type { Triple } from "../../../ir/core/kernel.ts";
import type { Allocation, ToolMemory } from "../../../runtime/device.ts";
import { defined } from "../../../support/assert.ts";
import { messageOf } from "../../../support/message-of.ts";
import { userFrames } from "../../instrument/coordinates.ts";
import { bufferArgument, bytesOf } from "../../instrument/memory.ts";
import type { PlacedVariable } from "../compile/frame-access.ts";
import {
  describeId,
  type Format,
  type Frame,
  type Inspector,
  type Member,
  type MemorySpace,
  type Shown,
} from "../protocol.ts";
import { STATE } from "../runtime/layout.ts";
import type { Debuggee } from "./debuggee.ts";
import type { Item, Machine } from "./machine.ts";
import { type Datum, datumAt, dumpBytes, formatValue, partsOf } from "./values.ts";
import type { Watchpoints } from "./watchpoints.ts";

type Region = readonly [address: bigint, sizeBytes: number];

export interface Stopped {
  readonly debuggee: Debuggee;
  readonly machine: Machine;
  readonly watchpoints: Watchpoints;
  /** Brings a work-item that has not started to its first line. */
  start(item: Item): Promise<void>;
}

export class LaunchInspector implements Inspector {
  private readonly at: Stopped;
  private readonly deviceMemory: ToolMemory;
  private readonly shown: Datum[] = [];

  constructor(at: Stopped) {
    this.at = at;
    this.deviceMemory = at.machine.memory;
  }

  async group(workItem: Triple): Promise<Member[]> {
    const { machine } = this.at;
    const items = machine.itemsOf(machine.find(workItem).group);
    return items.map((item) => ({ workItem: machine.globalId(item), state: this.stateOf(item) }));
  }

  async start(workItem: Triple): Promise<void> {
    await this.at.start(this.at.machine.find(workItem));
  }

  async stack(workItem: Triple): Promise<Frame[]> {
    const { machine, debuggee } = this.at;
    const item = machine.find(workItem);
    return this.placesOf(item).map((place) => {
      const args = [...debuggee.map.visibleAt(place)]
        .filter(([, { variable }]) => debuggee.code.parameters.has(defined(variable.location).span))
        .map(([name, placed]) => `${name}=${formatValue(this.variable(item, placed))}`);
      return { name: place.scope.functionName, arguments: args.join(", "), ...debuggee.map.lineOf(place) };
    });
  }

  async variables(workItem: Triple, frame: number, format?: Format): Promise<Shown[]> {
    const item = this.at.machine.find(workItem);
    const visible = this.at.debuggee.map.visibleAt(this.placeOf(item, frame));
    return [...visible].map(([name, placed]) => this.show(name, this.variable(item, placed), format));
  }

  async evaluate(workItem: Triple, frame: number, expression: string, format?: Format): Promise<Shown> {
    const item = this.at.machine.find(workItem);
    return this.show(expression, await this.valueOf(item, this.placeOf(item, frame), expression), format);
  }

  /** Names mean what they do in this work-item. One that has ended still has its last values. */
  async across(workItem: Triple, frame: number, expression: string, format?: Format): Promise<Shown[]> {
    const { machine } = this.at;
    const asking = machine.find(workItem);
    const place = this.placeOf(asking, frame);
    const { type } = await this.valueOf(asking, place, expression);
    const absent = (why: string): Shown => ({ name: "", value: `<${why}>`, type: type.name, reference: 0 });
    const runs: { first: string; last: string; shown: Shown }[] = [];
    for (const item of machine.itemsOf(asking.group)) {
      const id = describeId(machine.globalId(item));
      const shown =
        this.stateOf(item) === "not started"
          ? absent("not started")
          : await this.valueOf(item, place, expression).then(
              (datum) => this.show("", datum, format),
              (error) => absent(messageOf(error)),
            );
      const previous = runs.at(-1);
      // Values that are shown only in part may differ in the rest.
      if (previous?.shown.value === shown.value && !shown.value.includes("...")) previous.last = id;
      else runs.push({ first: id, last: id, shown });
    }
    return runs.map(({ first, last, shown }) => ({ ...shown, name: first === last ? first : `${first}..${last}` }));
  }

  async parts(reference: number, format?: Format): Promise<Shown[]> {
    const datum = this.shown[reference - 1];
    if (!datum) throw new Error("that value is no longer there");
    const { type, view } = datum;
    if (type.kind !== "pointer") return partsOf(datum).map(([name, part]) => this.show(name, part, format));
    return [this.show("[0]", datumAt(this.deviceMemory, view.getBigUint64(0, true), type.pointee), format)];
  }

  async watch(workItem: Triple, frame: number, expression: string, id: number): Promise<void> {
    const item = this.at.machine.find(workItem);
    this.at.watchpoints.add(
      id,
      expression,
      await this.valueOf(item, this.placeOf(item, frame), expression),
      item.group,
    );
  }

  async unwatch(id: number): Promise<void> {
    this.at.watchpoints.remove(id);
  }

  async memory(workItem: Triple, space: MemorySpace, hex: string, sizeBytes: number): Promise<string[]> {
    const regions = this.regionsOf(this.at.machine.find(workItem), space);
    const dump = (address: bigint, size: number): string[] => dumpBytes(address, this.deviceMemory.read(address, size));
    if (!hex) return regions.flatMap(([start, size]) => dump(start, size));
    const address = BigInt(`0x${hex}`);
    const isInside = regions.some(([start, size]) => address >= start && address - start <= size - sizeBytes);
    if (!isInside) throw new Error("Invalid memory address.");
    return dump(address, sizeBytes);
  }

  private regionsOf(item: Item, space: MemorySpace): Region[] {
    const { machine, debuggee } = this.at;
    const variables = debuggee.code.variables
      .filter(({ variable }) => variable.space === space && variable.name && variable.sourceType)
      .map((placed): Region => [defined(this.variable(item, placed).address), placed.variable.sizeBytes]);
    const args = machine.launch.args.flatMap((arg, index): Region[] => {
      if (space === "local" && arg.kind === "local") {
        return [[this.groupMemory(item).address + BigInt(machine.localOffsets[index]), arg.sizeBytes]];
      }
      const range = space === "global" && "memory" in arg ? arg.memory : undefined;
      return range ? [[range.allocation.address + BigInt(range.offsetBytes), range.sizeBytes]] : [];
    });
    return [...variables, ...args];
  }

  private groupMemory({ group }: Item): Allocation {
    return defined(this.at.machine.memoryOf(group), "a group that has started");
  }

  private variable(item: Item, { variable: { space, sourceType }, position }: PlacedVariable): Datum {
    const inGroup = space === "private" ? this.at.machine.frameOffset(item) : 0;
    const base = space === "private" || space === "local" ? this.groupMemory(item).address + BigInt(inGroup) : 0n;
    return datumAt(this.deviceMemory, base + position, defined(sourceType));
  }

  private async valueOf(item: Item, place: Location, text: string): Promise<Datum> {
    const { debuggee, machine } = this.at;
    const plain = debuggee.map.visibleAt(place).get(text.trim());
    if (plain) return this.variable(item, plain);
    const expression = debuggee.compile(text, place);
    const { type, isObject } = expression;
    const result = machine.allocate(Math.max(type.sizeBytes, 1));
    try {
      await debuggee.evaluatorOf(expression)([
        bufferArgument(this.groupMemory(item), machine.frameOffset(item)),
        bufferArgument(result),
      ]);
      const view = new DataView(bytesOf(result).slice().buffer);
      return isObject && type.kind === "pointer"
        ? datumAt(this.deviceMemory, view.getBigUint64(0, true), type.pointee)
        : { type, view };
    } finally {
      result.free();
    }
  }

  private stateOf(item: Item): Member["state"] {
    const { state, site } = this.at.machine.frameOf(item);
    if (state === STATE.DONE) return "finished";
    if (state === STATE.WAITING) return "at a barrier";
    return site === 0 ? "not started" : "running";
  }

  private placesOf(item: Item): Location[] {
    const { machine, debuggee } = this.at;
    return userFrames(debuggee.code.sites[machine.frameOf(item).site].location);
  }

  private placeOf(item: Item, frame: number): Location {
    const place = this.placesOf(item).at(frame);
    if (!place) throw new Error(`the work-item is ${this.stateOf(item)}`);
    return place;
  }

  private show(name: string, datum: Datum, format?: Format): Shown {
    const { type } = datum;
    const hasParts = type.kind === "pointer" ? type.pointee.kind !== "opaque" : partsOf(datum, 1).length > 0;
    return {
      name,
      value: formatValue(datum, format),
      type: type.name,
      reference: hasParts ? this.shown.push(datum) : 0,
    };
  }
}
