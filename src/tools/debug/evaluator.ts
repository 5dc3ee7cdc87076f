// Finds what a name or an expression is, for one work-item at one place.

import type { CompiledProgram } from "../../compiler/program/program.ts";
import type { Location } from "../../ir/core/debug.ts";
import type { Variable } from "../../ir/core/module.ts";
import type { Device, DeviceKernel, DeviceProgram } from "../../runtime/device.ts";
import { defined } from "../../support/assert.ts";
import { compileExpression, EXPRESSION_KERNEL, type Expression } from "./expression.ts";
import { bufferArgument, bytesOf } from "./helpers.ts";
import { ID_WORDS, wordsOf } from "./layout.ts";
import { allocateZeros, type Item, type Machine, runGroup } from "./machine.ts";
import type { PlacedVariable, Resumable } from "./make-resumable.ts";
import type { SourceMap } from "./source-map.ts";
import { type Datum, datumAt } from "./values.ts";

/** A kernel that is ready to be debugged. */
export interface Debuggee {
  readonly name: string;
  readonly device: Device;
  readonly program: CompiledProgram;
  readonly code: Resumable;
  readonly kernel: DeviceKernel;
  readonly map: SourceMap;
  addressOf(variable: Variable): bigint;
}

export class Evaluator {
  private readonly debuggee: Debuggee;
  private readonly machine: Machine;
  private readonly compiled = new Map<string, Expression & { readonly loaded: DeviceProgram }>();

  constructor(debuggee: Debuggee, machine: Machine) {
    this.debuggee = debuggee;
    this.machine = machine;
  }

  get memory(): ArrayBufferLike {
    return this.machine.control.range.segment.buffer;
  }

  variable(item: Item, { variable, offsetBytes }: PlacedVariable): Datum {
    const inGroup = offsetBytes + (variable.space === "private" ? this.machine.frameOffset(item) : 0);
    const isLasting = variable.space === "global" || variable.space === "constant";
    const address = isLasting ? this.debuggee.addressOf(variable) : item.group.memory.address + BigInt(inGroup);
    return datumAt(this.memory, address, defined(variable.sourceType));
  }

  async evaluate(item: Item, place: Location, text: string): Promise<Datum> {
    const visible = this.debuggee.map.visibleAt(place);
    const plain = visible.get(text.trim());
    if (plain) return this.variable(item, plain);

    const named = [...new Set(text.match(/[A-Za-z_]\w*/g))].flatMap((name) => visible.get(name) ?? []);
    const variables = named.map(({ variable }) => variable);
    const { loaded, resultOffset, type, isObject } = this.compile(text, variables, place);
    const state = allocateZeros(this.debuggee.device, resultOffset + type.sizeBytes);
    try {
      const addresses = named.map((placed) => defined(this.variable(item, placed).address));
      this.machine.writeIds(wordsOf(state), item);
      wordsOf(state).set(addresses, ID_WORDS);
      await runGroup(loaded.kernel(EXPRESSION_KERNEL), [1, 1, 1], [bufferArgument(state)]);
      const view = new DataView(bytesOf(state).slice(resultOffset).buffer);
      if (isObject && type.kind === "pointer") return datumAt(this.memory, view.getBigUint64(0, true), type.pointee);
      return { type, view };
    } finally {
      state.free();
    }
  }

  free(): void {
    for (const { loaded } of this.compiled.values()) loaded.release();
  }

  private compile(
    text: string,
    variables: readonly Variable[],
    { span }: Location,
  ): Expression & { loaded: DeviceProgram } {
    const { device, program } = this.debuggee;
    const key = JSON.stringify([text, variables.map(({ name, space, sourceType }) => [name, space, sourceType?.name])]);
    if (!this.compiled.has(key)) {
      const unit = program.units.find((each) => each.text === span.file.text || each.files.has(span.file.name));
      const expression = compileExpression(text, variables, unit ?? program.units[0], device.info.target);
      const loaded = device.load(expression.program);
      if (!loaded) throw new Error("the device has no memory left for the debugger");
      this.compiled.set(key, { ...expression, loaded });
    }
    return defined(this.compiled.get(key));
  }
}
