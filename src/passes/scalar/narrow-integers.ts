// Integer narrowing: computes in 32 bits what does not need 64, using value ranges.
//
// Every `i64` value is paired with an `i32` that holds its low half. Where the upper halves of the
// operands cannot affect it, the low half is computed from their low halves. Truncations use the low
// half, and so do comparisons and conversions of values whose range fits in 32 bits. Dead code
// elimination then removes the 64-bit computations that are no longer used.
// Needs: scalar code, with pointers lowered.
// Gives: address arithmetic, counters and ids in `i32`.
// Keeps: the control-flow graph.

import { removeUnreachable } from "../../ir/analysis/cfg.ts";
import { addParam, type Block, constant, type Func, undef, type Value } from "../../ir/core/module.ts";
import type { PlainOp } from "../../ir/core/ops.ts";
import { applyForwarding, resolve } from "../../ir/core/rewrite.ts";
import { I32, I64 } from "../../ir/core/types.ts";
import { defined } from "../../support/assert.ts";
import { Folder } from "./fold/folder.ts";
import { isExtension } from "./fold/patterns.ts";
import { fitsSigned, fitsUnsigned, Ranges } from "./fold/ranges.ts";
import { removeDeadCode } from "./remove-dead-code.ts";
import { numberValues } from "./simplify/number-values.ts";

export function narrowIntegers(fn: Func): void {
  removeUnreachable(fn);
  const hasWideParam = fn.blocks.slice(1).some(({ params }) => params.some(({ type }) => type === I64));
  const ranges = hasWideParam ? numberValues(fn).ranges : new Ranges();
  if (hasWideParam) removeDeadCode(fn);
  new Narrower(fn, ranges).run();
  removeDeadCode(fn);
}

class Narrower {
  private readonly fn: Func;
  private readonly ranges: Ranges;
  private readonly build: Folder;
  private readonly lowHalves = new Map<Value, Value>();
  private readonly fullWidth: Set<Value>;

  constructor(fn: Func, ranges: Ranges) {
    this.fn = fn;
    this.ranges = ranges;
    this.build = new Folder(fn, fn.blocks[0]);
    this.fullWidth = findFullWidthValues(fn, ranges);
  }

  run(): void {
    const { fn, build } = this;
    const narrowedParams = new Map<Block, number[]>();
    for (const block of fn.blocks) {
      const { insts } = block;
      block.insts = [];
      build.block = block;
      narrowedParams.set(block, this.addLowParams(block));
      for (const inst of insts) {
        build.location = inst.location;
        inst.forward = this.narrow(inst);
        if (inst.forward) continue;
        block.insts.push(inst);
        if (inst.type === I64) this.lowHalves.set(inst, this.computeLowHalf(inst) ?? build.convert("trunc", inst, I32));
      }
    }
    for (const block of fn.blocks) {
      for (const edge of block.terminator.edges) {
        for (const index of narrowedParams.get(edge.to) ?? []) edge.args.push(this.low(edge.args[index]));
      }
    }
    applyForwarding(fn);
  }

  /** Adds an `i32` parameter for the low half of each `i64` one. Returns the positions of those `i64` parameters. */
  private addLowParams(block: Block): number[] {
    const positions: number[] = [];
    for (const [index, param] of [...block.params].entries()) {
      if (param.type !== I64) continue;
      if (block === this.fn.blocks[0] || this.fullWidth.has(param)) {
        this.lowHalves.set(param, this.build.convert("trunc", param, I32));
        continue;
      }
      const low = addParam(block, I32);
      this.lowHalves.set(param, low);
      param.forward = this.extend(param, low);
      positions.push(index);
    }
    return positions;
  }

  private low(value: Value): Value {
    if (value.op === "const") return constant(I32, value.attr);
    return value.op === "undef" ? undef(I32) : defined(this.lowHalves.get(value), "the low half of an i64");
  }

  /** Rebuilds a value by extending its low half, if its range fits in 32 bits. */
  private extend(value: Value, low: Value): Value | undefined {
    const range = this.ranges.of(value);
    if (fitsUnsigned(range, 32)) return this.build.convert("zext", low, I64);
    return fitsSigned(range, 32) ? this.build.convert("sext", low, I64) : undefined;
  }

  /** Returns a replacement for an instruction, if it does not need the upper halves of its operands. */
  private narrow(inst: Value): Value | undefined {
    const { build } = this;
    const [a] = inst.args;
    if (inst.type === I64) {
      const low = isExtension(inst) || !this.fitsEither(inst) ? undefined : this.computeLowHalf(inst);
      if (!low) return undefined;
      this.lowHalves.set(inst, low);
      return this.extend(inst, low);
    }
    if (a?.type !== I64) return undefined;
    switch (inst.op) {
      case "trunc":
        return build.convert("trunc", this.low(a), inst.type);
      case "sitofp":
      case "uitofp":
        if (this.isUnsigned(a)) return build.convert(this.isSigned(a) ? "sitofp" : "uitofp", this.low(a), inst.type);
        return inst.op === "sitofp" && this.isSigned(a) ? build.convert("sitofp", this.low(a), inst.type) : undefined;
      case "eq":
      case "ne":
      case "slt":
      case "sle":
      case "ult":
      case "ule":
        return this.narrowComparison(inst.op, a, inst.args[1]);
      default:
        return undefined;
    }
  }

  private narrowComparison(op: PlainOp, a: Value, b: Value): Value | undefined {
    // Sign extension keeps the unsigned order too.
    if (this.isSigned(a) && this.isSigned(b)) return this.build.op(op, this.low(a), this.low(b));
    if (this.isUnsigned(a) && this.isUnsigned(b)) {
      return this.build.op(op === "slt" ? "ult" : op === "sle" ? "ule" : op, this.low(a), this.low(b));
    }
    // Against a constant, saturating the wide operand costs more than the 64-bit comparison.
    if (a.op === "const" || b.op === "const") return undefined;
    if (op === "slt" || op === "sle") {
      if (this.isInsideSignedLimits(a)) return this.build.op(op, this.low(a), this.saturateSigned(b));
      return this.isInsideSignedLimits(b) ? this.build.op(op, this.saturateSigned(a), this.low(b)) : undefined;
    }
    if (this.isBelowUnsignedMax(a)) return this.build.op(op, this.low(a), this.saturateUnsigned(b));
    return this.isBelowUnsignedMax(b) ? this.build.op(op, this.saturateUnsigned(a), this.low(b)) : undefined;
  }

  /** The low half of a result, from the low halves of the operands. */
  private computeLowHalf(inst: Value): Value | undefined {
    const { build } = this;
    const op = inst.op as PlainOp;
    const [a, b, c] = inst.args;
    if (this.fullWidth.has(inst)) return undefined;
    const onLowHalves = (narrowOp: PlainOp): Value => build.op(narrowOp, this.low(a), this.low(b));
    switch (inst.op) {
      case "sext":
      case "zext":
        return build.convert(op, resolve(a), I32);
      case "select":
        return build.select(resolve(a), this.low(b), this.low(c));
      case "add":
      case "sub":
      case "mul":
      case "and":
      case "or":
      case "xor":
        return onLowHalves(op);
      case "bounded":
        return this.isSigned(b) ? onLowHalves(op) : this.low(a);
      case "shl":
        return this.isShortCount(b) ? onLowHalves(op) : undefined;
      case "lshr":
      case "ashr":
        if (!this.isShortCount(b)) return undefined;
        if (this.isUnsigned(a)) return onLowHalves("lshr");
        return op === "ashr" && this.isSigned(a) ? onLowHalves(op) : undefined;
      case "udiv":
      case "urem":
        if (this.isUnsigned(a) && this.isUnsigned(b)) return onLowHalves(op);
        return this.isBelowUnsignedMax(a) ? build.op(op, this.low(a), this.saturateUnsigned(b)) : undefined;
      case "sdiv":
      case "srem":
        if (this.isInsideSignedLimits(a) && this.isSigned(b)) return onLowHalves(op);
        return this.isUnsigned(a) && this.isUnsigned(b) ? onLowHalves(op === "sdiv" ? "udiv" : "urem") : undefined;
      case "smin":
      case "smax":
      case "umin":
      case "umax":
        if (this.isSigned(a) && this.isSigned(b)) return onLowHalves(op);
        if (!this.isUnsigned(a) || !this.isUnsigned(b)) return undefined;
        return onLowHalves(op === "smin" || op === "umin" ? "umin" : "umax");
      default:
        return undefined;
    }
  }

  // When a work-item id is compared with a `size_t` argument, saturating the uniform argument once is cheaper than
  // extending every id. The result is the same, provided that the id cannot equal the limit.
  private saturateUnsigned(value: Value): Value {
    return this.build.convert("trunc", this.build.op("umin", resolve(value), 2 ** 32 - 1), I32);
  }

  private saturateSigned(value: Value): Value {
    const capped = this.build.op("smin", resolve(value), 2 ** 31 - 1);
    return this.build.convert("trunc", this.build.op("smax", capped, -(2 ** 31)), I32);
  }

  private isSigned(value: Value): boolean {
    return fitsSigned(this.ranges.of(value), 32);
  }

  private isUnsigned(value: Value): boolean {
    return fitsUnsigned(this.ranges.of(value), 32);
  }

  private fitsEither(value: Value): boolean {
    return this.isSigned(value) || this.isUnsigned(value);
  }

  private isBelowUnsignedMax(value: Value): boolean {
    const { min, max } = this.ranges.of(value);
    return min >= 0 && max < 2 ** 32 - 1;
  }

  private isInsideSignedLimits(value: Value): boolean {
    const { min, max } = this.ranges.of(value);
    return min > -(2 ** 31) && max < 2 ** 31 - 1;
  }

  private isShortCount(count: Value): boolean {
    return fitsUnsigned(this.ranges.of(count), 5);
  }
}

/**
 * The values that feed a 64-bit right shift or rotation, as in a hash or a random number generator. All of
 * their bits are needed, so computing the low half separately would duplicate the work.
 */
function findFullWidthValues(fn: Func, ranges: Ranges): Set<Value> {
  const fullWidth = new Set<Value>();
  const work: Value[] = [];
  for (const block of fn.blocks) {
    for (const inst of block.insts) {
      if (inst.type === I64 && (inst.op === "lshr" || inst.op === "rotl")) work.push(inst.args[0]);
    }
  }
  for (let value = work.pop(); value; value = work.pop()) {
    if (value.type !== I64 || value.op === "const" || isExtension(value) || fullWidth.has(value)) continue;
    if (ranges.of(value).max < Infinity) continue;
    fullWidth.add(value);
    work.push(...value.args);
  }
  return fullWidth;
}
