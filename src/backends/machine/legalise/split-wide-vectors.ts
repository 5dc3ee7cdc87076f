// Type legalisation: a vector of 64-bit lanes that is twice as wide as a register becomes its two halves.
// Needs: legal operations. An intrinsic on such vectors works lane by lane.
// Gives: values that each fit one register. Where a whole vector meets halves, a `shuffle` takes half of it or
//   joins two, masks included.

import { removeUnreachable } from "../../../ir/analysis/cfg.ts";
import { Builder } from "../../../ir/core/builder.ts";
import { type Block, constant, createValue, type Func, type Inst, undef, type Value } from "../../../ir/core/module.ts";
import { applyForwarding, resolveOperands } from "../../../ir/core/rewrite.ts";
import { I32, sizeBytes, type Type, VOID, withLanes } from "../../../ir/core/types.ts";
import { complemented } from "../../patterns.ts";
import { laneNumbers } from "./expand.ts";
import { EXTRACT_AT } from "./vector-memory.ts";

type Halves = readonly Value[];

export function splitWideVectors(fn: Func, registerBytes: number): void {
  const isWide = ({ type }: Value): boolean => sizeBytes(type) > registerBytes;
  const touchesWide = (inst: Value): boolean => isWide(inst) || inst.args.some(isWide);
  if (!fn.blocks.some(({ params, insts }) => params.some(isWide) || insts.some(touchesWide))) return;

  removeUnreachable(fn);
  const splitter = new Splitter(fn, isWide);
  for (const block of fn.blocks) block.params = block.params.flatMap((param) => splitter.splitParam(param));
  for (const block of fn.blocks) {
    const { insts } = block;
    splitter.enter(block);
    for (const inst of insts) {
      resolveOperands(inst.args);
      if (touchesWide(inst)) splitter.split(inst);
      else block.insts.push(inst);
    }
    for (const edge of block.terminator.edges)
      edge.args = edge.args.flatMap((arg) => (isWide(arg) ? splitter.halves(arg) : arg));
  }
  applyForwarding(fn);
}

const halfOf = (type: Type): Type => (type === VOID ? type : withLanes(type, type.lanes / 2));

class Splitter {
  private readonly build: Builder;
  private readonly isWide: (value: Value) => boolean;
  /** The halves of the wide values, and of the values that were joined from halves. */
  private readonly known = new Map<Value, Halves>();
  /** The halves of one-register vectors that have been extracted in the current block. */
  private readonly local = new Map<Value, Halves>();

  constructor(fn: Func, isWide: (value: Value) => boolean) {
    this.build = new Builder(fn, fn.blocks[0]);
    this.isWide = isWide;
  }

  splitParam(param: Value): Halves {
    if (!this.isWide(param)) return [param];
    const halves = [0, 1].map(() => createValue("param", halfOf(param.type), [], undefined));
    this.known.set(param, halves);
    return halves;
  }

  enter(block: Block): void {
    block.insts = [];
    this.build.block = block;
    this.local.clear();
  }

  halves(value: Value): Halves {
    const halves = this.known.get(value) ?? this.local.get(value) ?? this.takeApart(value);
    if (!this.known.has(value)) this.local.set(value, halves);
    return halves;
  }

  split(inst: Value): void {
    const { build } = this;
    const [first, second] = inst.args;
    if (inst.op === "extract") {
      const lanes = first.type.lanes / 2;
      inst.forward = build.extract(this.halves(first)[Math.floor(inst.attr / lanes)], inst.attr % lanes);
    } else if (inst.op === "intrinsic" && inst.attr === EXTRACT_AT) {
      const lanes = first.type.lanes / 2;
      const within = build.op("and", second, lanes - 1);
      const [low, high] = this.halves(first).map((half) => build.emit(inst.op, inst.type, [half, within], inst.attr));
      inst.forward = build.select(build.op("ult", second, lanes), low, high);
    } else if (inst.op === "trunc") {
      const { lanes } = inst.type;
      const words = this.halves(first).map((half) => build.convert("bitcast", half, withLanes(I32, lanes)));
      inst.forward = build.emit(
        "shuffle",
        inst.type,
        words,
        laneNumbers(lanes).map((lane) => 2 * lane),
      );
    } else {
      const halves = [0, 1].map((side) => this.emitHalf(inst, side));
      if (inst.type === VOID) return;
      if (!this.isWide(inst)) inst.forward = build.emit("shuffle", inst.type, halves, laneNumbers(inst.type.lanes));
      this.known.set(inst.forward ?? inst, halves);
    }
  }

  private emitHalf(inst: Value, side: number): Value {
    const { build } = this;
    const type = halfOf(inst.type);
    if (inst.op === "vector") return build.vector(inst.args.slice(side * type.lanes, (side + 1) * type.lanes));
    if (inst.op === "shuffle") return this.shuffleHalf(inst, side);
    if (inst.op === "splat" && side === 1) return build.block.insts[build.block.insts.length - 1];
    const args = inst.args.map((arg) => (arg.type.lanes === 1 ? arg : this.halves(arg)[side]));
    const isContiguous =
      inst.op === "load" || inst.op === "maskedLoad" || inst.op === "store" || inst.op === "maskedStore";
    if (isContiguous && side === 1) args[0] = build.op("add", args[0], sizeBytes(type === VOID ? args[1].type : type));
    return build.emit(inst.op, type, args, inst.attr);
  }

  /** Picks from each source's two halves, and then blends the two results. */
  private shuffleHalf({ type, args, attr }: Inst<"shuffle">, side: number): Value {
    const half = halfOf(type);
    const picks = attr.slice(side * half.lanes, (side + 1) * half.lanes);
    const sources = picks.map((pick) => Math.floor(pick / type.lanes));
    const within = picks.map((pick) => pick % type.lanes);
    const from = (source: number): Value => this.build.emit("shuffle", half, [...this.halves(args[source])], within);
    if (sources.every((source) => source === sources[0])) return from(sources[0]);
    const blend = sources.map((source, lane) => source * half.lanes + lane);
    return this.build.emit("shuffle", half, [from(0), from(1)], blend);
  }

  private takeApart(value: Value): Halves {
    const { build } = this;
    const type = halfOf(value.type);
    const negated = complemented(value);
    if (negated && type.bits === 1) return this.halves(negated).map((half) => build.not(half));
    return [0, type.lanes].map((first) => {
      if (value.op === "const") return constant(type, value.attr);
      if (value.op === "undef") return undef(type);
      if (value.op === "vector") return build.vector(value.args.slice(first, first + type.lanes));
      return build.emit("shuffle", type, [value, value], laneNumbers(type.lanes, first));
    });
  }
}
