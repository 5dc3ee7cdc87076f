// The state of building a speculative copy of a kernel. Each pointer has a place: its position in its object, and that
// object's size and shadows.

import {
  constant,
  createBlock,
  type Func,
  integerValue,
  isAllOnes,
  undef,
  type Value,
  type Variable,
} from "../../../../ir/core/module.ts";
import type { Access as AccessAttributes, WorkItemQuery } from "../../../../ir/core/ops.ts";
import { I32, I64, PTR, type Type, VOID } from "../../../../ir/core/types.ts";
import { Folder } from "../../../../passes/scalar/fold/folder.ts";
import { defined } from "../../../../support/assert.ts";
import { pathOf, type Region, type Root, strideOf } from "../../analysis/accesses.ts";
import { type BOUND, boundOffset, cellBytesOf, type Plan, shadowBytesOf } from "../plan.ts";
import type { Subject } from "../subject.ts";

/** Sizes and positions are `i64`, in granules. */
export interface Place {
  readonly position: Value;
  readonly size: Value;
  /** The start of a private or local object's cells, or of a buffer's definedness bits. */
  readonly shadow: Value;
  readonly records: Value;
  readonly marks: Value;
}

/** An `i32` in memory. */
export interface Word {
  get(): Value;
  set(value: Value): void;
}

export const PLACE_TYPES = [I64, I64, PTR, PTR, PTR];
export const SHADOW_ACCESS: AccessAttributes = { space: "global", alignBytes: 1, aliasClass: "shadow" };
const BOUND_ACCESS: AccessAttributes = { space: "constant", alignBytes: 8, invariant: true };
const STATE_ACCESS: AccessAttributes = { space: "private", alignBytes: 4 };
const NULL = constant(PTR, 0);
const MAX_UNROLLED = 16;
const HASH_FACTOR = 0x9e3779b1;

export const word = (value: number): Value => constant(I32, value);

/** Adds an `i32` to a hash. */
export function mix(build: Folder, hash: Value, value: Value): Value {
  return build.op("rotl", build.op("mul", build.op("add", hash, value), HASH_FACTOR), 13);
}

export class Emitter {
  readonly subject: Subject;
  readonly plan: Plan;
  readonly build: Folder;
  readonly values = new Map<Value, Value>();
  /** Of the block parameters and selects. */
  readonly places = new Map<Value, Place>();
  readonly firstSerial: Value;
  readonly localId: Value;
  readonly groupSize: Value;
  private readonly bound: Value;
  private readonly argumentPlaces = new Map<number, Place>();
  private readonly cells = new Map<Variable, Variable>();

  /** After the kernel's own parameters, `fn` has the struct of BOUND, and the cells of each local argument. */
  constructor(subject: Subject, plan: Plan, fn: Func) {
    this.subject = subject;
    this.plan = plan;
    fn.blocks = [createBlock(fn.paramTypes)];
    const build = new Folder(fn, fn.blocks[0]);
    this.build = build;
    const originals = subject.fn.blocks[0].params;
    const [bound, ...localCells] = build.block.params.slice(originals.length);
    this.bound = bound;
    this.firstSerial = build.load(I32, bound, BOUND_ACCESS);
    this.localId = this.linear((axis) => this.query("localId", axis), "localSize");
    this.groupSize = [0, 1, 2].reduce(
      (product, axis) => build.op("mul", product, this.query("localSize", axis)),
      word(1),
    );
    for (const [position, param] of originals.entries()) {
      this.values.set(param, build.block.params[position]);
      const region = subject.accesses.regionOf(position);
      if (!region) continue;
      this.argumentPlaces.set(position, {
        position: constant(I64, 0),
        size: this.field(position, "size", I64),
        shadow: region.kind === "local" ? defined(localCells.shift()) : this.field(position, "bits", PTR),
        records: this.field(position, "records", PTR),
        marks: this.field(position, "marks", PTR),
      });
    }
  }

  value(original: Value): Value {
    if (original.op === "const") return original;
    return original.op === "undef" ? constant(original.type, 0) : defined(this.values.get(original), "a counterpart");
  }

  field(position: number, name: keyof typeof BOUND, type: Type): Value {
    return this.build.load(type, this.build.offset(this.bound, boundOffset(position, name)), BOUND_ACCESS);
  }

  query(query: WorkItemQuery, dimension: number): Value {
    return this.build.convert("trunc", this.build.emit("workItem", I64, [], { query, dimension }), I32);
  }

  linear(idAlong: (axis: number) => Value, size: WorkItemQuery): Value {
    const { build } = this;
    return [2, 1, 0].reduce(
      (outer, axis) => build.op("add", build.op("mul", outer, this.query(size, axis)), idAlong(axis)),
      word(0),
    );
  }

  /** Of any lane, for a vector. */
  assert(condition: Value): void {
    for (let lane = 0; lane < condition.type.lanes; lane++) {
      const holds = this.build.extract(condition, lane);
      if (!isAllOnes(holds)) this.build.emit("assert", VOID, [holds], undefined);
    }
  }

  placeOfRoot(root: Root): Place {
    if (typeof root === "number") return defined(this.argumentPlaces.get(root));
    const region = defined(this.subject.accesses.regionOf(root));
    const size = constant(I64, Math.floor(root.sizeBytes / region.granuleBytes));
    const shadow = region.kind === "fixed" ? NULL : this.build.address(this.cellsOf(root, region));
    return { position: constant(I64, 0), size, shadow, records: NULL, marks: NULL };
  }

  /** The place that a pointer's steps start from. */
  startOf(pointer: Value): Place {
    const { start } = pathOf(pointer);
    const region = this.subject.accesses.regionOf(start);
    if (!region)
      return { position: undef(I64), size: constant(I64, 0), shadow: undef(PTR), records: NULL, marks: NULL };
    const carried = this.places.get(start);
    if (carried)
      return region.roots.length > 1 ? carried : { ...this.placeOfRoot(region.roots[0]), position: carried.position };
    return this.placeOfRoot(start.op === "address" ? start.attr : this.subject.fn.blocks[0].params.indexOf(start));
  }

  placeOf(pointer: Value): Place {
    const { build } = this;
    const start = this.startOf(pointer);
    const position = this.stepsOf(pointer).reduce(
      (sum, { index, granules }) => build.op("add", sum, build.op("mul", index, granules)),
      start.position,
    );
    return { ...start, position };
  }

  /** A pointer's steps. That of a constant subscript has the index 1. */
  stepsOf(pointer: Value): { readonly index: Value; readonly granules: number }[] {
    const granuleBytes = this.subject.accesses.regionOf(pointer)?.granuleBytes ?? 1;
    return pathOf(pointer).steps.map((step) => {
      const isFolded = strideOf(step) !== step.attr.scaleBytes || integerValue(step.args[1]) === 1n;
      return { index: isFolded ? constant(I64, 1) : this.value(step.args[1]), granules: strideOf(step) / granuleBytes };
    });
  }

  /** The address in a shadow that has `unitBytes` for each granule. It takes the pointer's steps, and so has its shape. */
  mirror(pointer: Value, shadow: Value, unitBytes: number): Value {
    return this.stepsOf(pointer).reduce(
      (address, { index, granules }) =>
        index.op === "const"
          ? this.build.offset(address, Number(index.attr) * granules * unitBytes)
          : this.advance(address, index, granules * unitBytes),
      this.advance(shadow, this.startOf(pointer).position, unitBytes),
    );
  }

  advance(address: Value, index: Value, scaleBytes: number): Value {
    return this.build.emit("ptradd", PTR, [address, this.build.convert("sext", index, I64)], { scaleBytes });
  }

  /** Emits `body` for each `i32` from 0 up to `count`. */
  repeat(count: number, body: (index: Value) => void, maxUnrolled = MAX_UNROLLED): void {
    if (count > maxUnrolled) this.loop(word(0), word(count), word(1), body);
    else for (let index = 0; index < count; index++) body(word(index));
  }

  loop(start: Value, end: Value, step: Value, body: (index: Value) => void): void {
    const { build } = this;
    const [header, inside, after] = [build.newBlock([I32]), build.newBlock(), build.newBlock()];
    const [index] = header.params;
    build.jump(header, [start]);
    build.block = header;
    build.branch(build.op("slt", index, end), inside, after);
    build.block = inside;
    body(index);
    build.jump(header, [build.op("add", index, step)]);
    build.block = after;
  }

  wordAt(address: Value, access: AccessAttributes): Word {
    const { build } = this;
    return { get: () => build.load(I32, address, access), set: (value) => build.store(address, value, access) };
  }

  /** A word of each work-item, which the optimiser puts in SSA form. */
  state(initial: Value): Word {
    const { build } = this;
    const variable: Variable = { name: "", space: "private", sizeBytes: 4, alignBytes: 4, linkage: "internal" };
    build.fn.variables.push(variable);
    const set = (value: Value): void => build.store(build.address(variable), value, STATE_ACCESS);
    set(initial);
    return { get: () => build.load(I32, build.address(variable), STATE_ACCESS), set };
  }

  private cellsOf(original: Variable, region: Region): Variable {
    let cells = this.cells.get(original);
    if (!cells) {
      const sizeBytes = shadowBytesOf(region, original.sizeBytes);
      cells = { name: "", space: original.space, sizeBytes, alignBytes: cellBytesOf(region), linkage: "internal" };
      this.cells.set(original, cells);
      if (cells.space === "private") this.build.fn.variables.push(cells);
    }
    return cells;
  }
}
