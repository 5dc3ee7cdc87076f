// Turns a kernel into one whose work-items can stop, and go on in a later launch.
//
// All that a work-item knows is kept in a frame of the debugger's, beside its group's local memory.
// To stop, at a line or a barrier, it notes its place and returns; each launch begins with a switch on
// that place. So nothing runs while the user thinks, and any work-item can be the next to move.

import { definingBlocks, forEachOperandList, removeUnreachable } from "../../ir/analysis/cfg.ts";
import { Builder } from "../../ir/core/builder.ts";
import type { Location } from "../../ir/core/debug.ts";
import type { KernelParam } from "../../ir/core/kernel.ts";
import { alignUp, IMAGE_DESCRIPTOR_BYTES, MAX_ALIGN_BYTES } from "../../ir/core/launch-block.ts";
import {
  type Block,
  constant,
  createBlock,
  type Func,
  type Kernel,
  type Value,
  type Variable,
} from "../../ir/core/module.ts";
import type { Access, WorkItemQuery } from "../../ir/core/ops.ts";
import { rewriteInsts } from "../../ir/core/rewrite.ts";
import { I32, I64, PTR, sizeBytes, storedType, VOID } from "../../ir/core/types.ts";
import { scratchPointer } from "../../passes/workgroup/place-variables.ts";
import type { Span } from "../../support/source.ts";
import { type Routines, STATE_PARAM } from "./helpers.ts";
import { CONTROL, FRAME, loadId, loadWord, STATE, WORD } from "./layout.ts";
import { isLap, isMark, markAndInline } from "./mark-lines.ts";
import { emitExchange, orderSubGroupWaits } from "./sub-groups.ts";

export interface PlacedVariable {
  readonly variable: Variable;
  /** In the frame, or in the group's local memory. */
  readonly offsetBytes: number;
  /** The call whose copy of a private variable this is. */
  readonly inlinedAt: Location | undefined;
}

export interface Resumable {
  /** Its local arguments are buffers, and it also takes the control block and its group's memory. */
  readonly kernel: Kernel;
  /** Where it can stop or wait. */
  readonly sites: readonly (Location | undefined)[];
  readonly variables: readonly PlacedVariable[];
  readonly parameters: ReadonlySet<Span>;
  readonly frameBytes: number;
  readonly localBytes: number;
}

const SPILL: Access = { space: "private", alignBytes: 8 };

/** Throws if it cannot, with the reason. */
export function makeResumable(kernel: Kernel, routines: Routines): Resumable {
  const parameters = new Set<Span>();
  const fn = markAndInline(kernel.fn, parameters);
  return { ...new Transformer(fn, routines).run(kernel), parameters };
}

export function depthOf(location: Location | undefined): number {
  return location?.inlinedAt ? 1 + depthOf(location.inlinedAt) : 0;
}

class Transformer {
  private readonly fn: Func;
  private readonly routines: Routines;
  private readonly entry: Builder;
  private readonly control: Value;
  private readonly group: Value;
  private readonly item: Value;
  private readonly frame: Value;
  /** Its operand is the size of a frame, which is known last. */
  private readonly frameOffset: Value;
  private readonly sites: (Location | undefined)[] = [];
  /** For each place, the block where a work-item goes on. */
  private readonly places: Block[] = [];
  private readonly variables = new Map<Variable, PlacedVariable>();
  private readonly lineNumbers = new Map<Location | undefined, Map<string, number>>();
  private readonly subGroupWaits: ReadonlyMap<Value, number>;
  private frameBytes: number;
  private localBytes = 0;

  constructor(fn: Func, routines: Routines) {
    this.fn = fn;
    this.routines = routines;
    this.subGroupWaits = orderSubGroupWaits(fn);
    fn.paramTypes.push(PTR, PTR);
    const entry = new Builder(fn, createBlock(fn.paramTypes));
    this.entry = entry;
    [this.control, this.group] = entry.block.params.slice(-2);
    const ask = (query: WorkItemQuery, dimension: number): Value =>
      entry.emit("workItem", I64, [], { query, dimension });
    this.item = [1, 0].reduce(
      (outer, d) => entry.op("add", entry.op("mul", outer, ask("localSize", d)), ask("localId", d)),
      ask("localId", 2),
    );
    this.frameOffset = entry.op("mul", this.item, 0);
    const offset = entry.op("add", this.frameOffset, loadWord(entry, this.control, CONTROL.FRAMES));
    this.frame = entry.emit("ptradd", PTR, [this.group, offset], { scaleBytes: 1 });
    const marks = fn.blocks.flatMap(({ insts }) => insts.filter(isMark));
    const deepest = marks.reduce((most, { location }) => Math.max(most, depthOf(location)), 0);
    this.frameBytes = 8 * (FRAME.LINES + deepest + 2);
  }

  run({ signature }: Kernel): Omit<Resumable, "parameters"> {
    const { fn } = this;
    this.placeVariables();
    for (const block of fn.blocks) {
      if (block.terminator.kind === "return") this.setWord(new Builder(fn, block), FRAME.STATE, STATE.DONE);
    }
    this.places.push(fn.blocks[0]);
    rewriteInsts(fn, (inst, build) => this.rewrite(inst, build));
    removeUnreachable(fn);
    this.spillAcrossBlocks();
    this.places[0] = this.passArguments(signature.params);
    this.dispatch();
    const frameBytes = alignUp(this.frameBytes, MAX_ALIGN_BYTES);
    this.frameOffset.args[1] = constant(I64, frameBytes);
    fn.variables = [];

    const params = [...signature.params.map((p) => (p.kind === "local" ? STATE_PARAM : p)), STATE_PARAM, STATE_PARAM];
    const kernel = {
      fn,
      signature: { name: `${signature.name}.resumable`, params, attributes: "" },
      isSequential: true,
    };
    const { sites, localBytes } = this;
    return { kernel, sites, variables: [...this.variables.values()], frameBytes, localBytes };
  }

  private placeVariables(): void {
    const insts = this.fn.blocks.flatMap((block) => block.insts);
    for (const inst of insts) {
      if ((inst.op !== "declare" && inst.op !== "address") || this.variables.has(inst.attr)) continue;
      const variable = inst.attr;
      const inlinedAt = inst.location?.inlinedAt;
      if (variable.space === "private") {
        const offsetBytes = this.reserve(variable.sizeBytes, variable.alignBytes);
        this.variables.set(variable, { variable, offsetBytes, inlinedAt });
      } else if (variable.space === "local") {
        const offsetBytes = alignUp(this.localBytes, variable.alignBytes);
        this.localBytes = offsetBytes + variable.sizeBytes;
        this.variables.set(variable, { variable, offsetBytes, inlinedAt });
      }
    }
  }

  private rewrite(inst: Value, build: Builder): Value | undefined {
    if (isMark(inst) || inst.op === "barrier") return void this.cut(inst, build);
    if (inst.op === "declare") return undefined;
    if (isLap(inst)) {
      const laps = build.op("add", loadWord(build, this.frame, FRAME.LAPS), 1);
      return void build.store(build.offset(this.frame, 8 * FRAME.LAPS), laps, WORD);
    }
    const order = this.subGroupWaits.get(inst);
    if (order !== undefined) {
      this.setWord(build, FRAME.ORDER, order);
      return emitExchange(build, this.frame, inst, () => this.cut(inst, build));
    }
    if (inst.op === "workItem") {
      const { query, dimension } = inst.attr;
      if (query === "localId") return inst;
      const first = loadId(build, this.control, inst.attr);
      if (query !== "globalId") return first;
      return build.op("add", first, build.emit("workItem", I64, [], { query: "localId", dimension }));
    }
    const placed = inst.op === "address" ? this.variables.get(inst.attr) : undefined;
    if (!placed) return inst;
    const space = placed.variable.space === "local" ? "local" : "private";
    return inSpace(build, build.offset(space === "local" ? this.group : this.frame, placed.offsetBytes), space);
  }

  /** The code after a barrier stays reachable for now, so that it is still found and rewritten. */
  private cut(inst: Value, build: Builder): void {
    const { location } = inst;
    const site = this.sites.push(location) - 1;
    const [leave, after] = [build.newBlock(), build.newBlock()];
    if (!isMark(inst)) {
      this.setWord(build, FRAME.PLACE, site + 1);
      this.setWord(build, FRAME.STATE, inst.op === "barrier" ? STATE.WAITING : STATE.EXCHANGING);
      build.branch(build.op("eq", this.item, this.item), leave, after);
    } else {
      const numbers = [site, this.lineNumber(location), depthOf(location)].map((number) => constant(I32, number));
      const stops = build.call(this.routines("should_stop"), [this.control, this.frame, this.item, ...numbers]);
      build.branch(build.op("ne", stops, 0), leave, after);
    }
    new Builder(this.fn, leave).return();
    this.places.push(after);
    build.block = after;
  }

  /** The same for all of one line in one copy of a function, and never 0. */
  private lineNumber(location: Location | undefined): number {
    const lines = this.lineNumbers.get(location?.inlinedAt) ?? new Map<string, number>();
    const position = location?.span.file.position(location.span.start);
    const key = `${position?.fileName}:${position?.line}`;
    const number = lines.get(key) ?? this.sites.length;
    this.lineNumbers.set(location?.inlinedAt, lines.set(key, number));
    return number;
  }

  /** A work-item may enter any block from the switch, so no value can reach one but through the frame. */
  private spillAcrossBlocks(): void {
    const { fn } = this;
    const homes = definingBlocks(fn);
    const slots = new Map<Value, number>();
    const isForeign = (value: Value, block: Block): boolean => (homes.get(value) ?? block) !== block;
    for (const block of fn.blocks) {
      forEachOperandList(block, (operands) => {
        for (const value of operands) {
          if (!isForeign(value, block) || slots.has(value)) continue;
          slots.set(value, this.reserve(sizeBytes(storedType(value.type)), 8));
        }
      });
    }
    for (const block of fn.blocks) {
      const { insts } = block;
      block.insts = [];
      const build = new Builder(fn, block);
      const slotOf = (value: Value): Value => build.offset(this.frame, slots.get(value) ?? 0);
      const save = (value: Value): void => {
        if (slots.has(value)) build.store(slotOf(value), build.convert("zext", value, storedType(value.type)), SPILL);
      };
      const restore = (operands: Value[]): void => {
        for (const [index, value] of operands.entries()) {
          if (!isForeign(value, block)) continue;
          const stored = build.load(storedType(value.type), slotOf(value), SPILL);
          operands[index] = stored.type === value.type ? stored : build.op("ne", stored, 0);
        }
      };
      block.params.forEach(save);
      for (const inst of insts) {
        restore(inst.args);
        block.insts.push(inst);
        save(inst);
      }
      forEachOperandList({ ...block, insts: [] }, restore);
    }
  }

  /** Gives the block where a work-item starts. */
  private passArguments(params: readonly KernelParam[]): Block {
    const build = new Builder(this.fn, this.entry.newBlock());
    const args = params.map(({ kind }, index) => {
      const value = this.entry.block.params[index];
      if (kind === "local") return inSpace(build, value, "local");
      if (kind !== "image") return value;
      // An image is a pointer to its descriptor, which lasts for only one launch.
      const copy = build.offset(this.frame, this.reserve(IMAGE_DESCRIPTOR_BYTES, 8));
      const from: Access = { space: "constant", alignBytes: 4 };
      build.emit("copy", VOID, [copy, value], { sizeBytes: IMAGE_DESCRIPTOR_BYTES, to: SPILL, from });
      return copy;
    });
    build.jump(this.places[0], args);
    return build.block;
  }

  /** Loops go round through the switch too. Entered in the middle, they would otherwise be irreducible. */
  private dispatch(): void {
    const { fn, entry, places } = this;
    const header = createBlock([I64]);
    const passed = new Set<Block>();
    for (const block of fn.blocks.filter((each) => each !== places[0])) {
      passed.add(block);
      for (const edge of block.terminator.edges) {
        if (!passed.has(edge.to) || edge.args.length > 0) continue;
        edge.args = [constant(I64, places.push(edge.to) - 1)];
        edge.to = header;
      }
    }
    const idle = entry.newBlock();
    new Builder(fn, idle).return();
    const cases = places.map((_, place) => BigInt(place));
    new Builder(fn, header).switch(header.params[0], cases, [...places, idle]);
    const mayRun = entry.call(this.routines("may_run"), [this.control, this.frame, this.item]);
    const goOn = { to: header, args: [loadWord(entry, this.frame, FRAME.PLACE)] };
    entry.branch(entry.op("ne", mayRun, 0), goOn, idle);
    fn.blocks = [entry.block, header, ...fn.blocks];
  }

  private setWord(build: Builder, word: number, value: number): void {
    build.store(build.offset(this.frame, 8 * word), constant(I64, value), WORD);
  }

  private reserve(bytes: number, alignBytes: number): number {
    const offsetBytes = alignUp(this.frameBytes, alignBytes);
    this.frameBytes = offsetBytes + bytes;
    return offsetBytes;
  }
}

function inSpace(build: Builder, pointer: Value, space: "local" | "private"): Value {
  return scratchPointer(build, build.convert("trunc", build.convert("ptrtoint", pointer, I64), I32), space);
}
