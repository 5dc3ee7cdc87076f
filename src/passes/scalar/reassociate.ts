// Reassociation of address arithmetic, ranked by loop depth (after Briggs and Cooper). Each address
// becomes ((outermost terms + ...) + innermost terms) + constant. The loop-invariant prefix can then
// be hoisted, and neighbouring accesses share everything but the constant, which the back end folds
// into the addressing mode.
//
// Each intermediate sum is split into one part per loop depth. Addition works part by part, and
// multiplication distributes over the parts, so common subexpressions in the source stay common. The
// result is exact because address arithmetic wraps.
// Needs: pointers lowered, and no `bounded`.
// Gives: those sums, each built at its access, for `hoistInvariants` and `simplify` to share.
// Keeps: the control-flow graph, and machine form.

import type { Loop } from "../../ir/analysis/loops.ts";
import { LoopForest } from "../../ir/analysis/loops.ts";
import { isIntrinsic } from "../../ir/core/gpu-form.ts";
import { MarkMap } from "../../ir/core/mark-map.ts";
import {
  type Block,
  constant,
  countAddressOperands,
  type Func,
  integerValue,
  type Value,
} from "../../ir/core/module.ts";
import { OPS } from "../../ir/core/ops.ts";
import { Folder } from "./fold/folder.ts";
import { isIndexExtension } from "./fold/patterns.ts";
import { removeDeadCode } from "./remove-dead-code.ts";

interface Sum {
  /** Indexed by loop depth: each part varies in the loop at its depth, and is invariant in all deeper loops. */
  readonly parts: readonly (Value | undefined)[];
  readonly addend: bigint;
}

/** The integer sum to reassociate for an address: itself or, on a GPU, its offset into the buffer. */
function sumOf(address: Value): Value {
  return isIntrinsic(address, "offset") ? address.args[1] : address;
}

function isLinear({ op, args }: Value): boolean {
  return op === "add" || op === "sub" || op === "mul" || (op === "shl" && args[1].op === "const");
}

export function reassociate(fn: Func): void {
  const forest = new LoopForest(fn);
  fn.blocks = [...forest.dominators.order];
  const steps = addressArithmetic(fn);
  if (steps.size === 0) return;
  const splitter = new SumSplitter(fn, forest);
  for (const block of fn.blocks) splitter.visit(block, steps);
  removeDeadCode(fn);
}

function addressArithmetic(fn: Func): Set<Value> {
  const steps = new Set<Value>();
  const work = fn.blocks.flatMap((block) =>
    block.insts.flatMap((inst) => inst.args.slice(0, countAddressOperands(inst)).map(sumOf)),
  );
  for (let value = work.pop(); value; value = work.pop()) {
    if (!(isLinear(value) || isIndexExtension(value)) || steps.has(value)) continue;
    steps.add(value);
    work.push(...value.args);
  }
  return steps;
}

class SumSplitter {
  private readonly forest: LoopForest;
  private readonly build: Folder;
  private readonly sums = new Map<Value, Sum>();
  /** The innermost loop in which a value changes. */
  private readonly varyingIn = new MarkMap<Loop>();

  constructor(fn: Func, forest: LoopForest) {
    this.forest = forest;
    this.build = new Folder(fn, fn.blocks[0]);
  }

  visit(block: Block, steps: ReadonlySet<Value>): void {
    const loop = this.forest.loopOf(block);
    const { insts } = block;
    block.insts = [];
    this.build.block = block;
    if (loop) for (const param of block.params) this.varyingIn.set(param, loop);
    for (const inst of insts) {
      this.build.location = inst.location;
      // A 32-bit index in a 64-bit address is a sum of its own, since it wraps at its own width.
      const isIndex = isIndexExtension(inst) && steps.has(inst);
      for (let operand = 0; operand < (isIndex ? 1 : countAddressOperands(inst)); operand++) {
        const address = inst.args[operand];
        if (!this.sums.has(sumOf(address))) continue;
        const sum = this.assemble(sumOf(address));
        inst.args[operand] = isIntrinsic(address, "offset")
          ? this.build.emit(address.op, address.type, [address.args[0], sum], address.attr)
          : sum;
      }
      block.insts.push(inst);
      if (loop) this.recordVaryingLoop(inst, loop);
      const sum = steps.has(inst) && !isIndex ? this.split(inst) : undefined;
      if (sum) this.sums.set(inst, sum);
    }
  }

  private recordVaryingLoop(inst: Value, loop: Loop): void {
    let innermost = OPS[inst.op].effect === "pure" ? undefined : loop;
    for (let i = 0; i < inst.args.length; i++) {
      const around = this.innermostVaryingLoop(inst.args[i]);
      if (around && around.depth > (innermost?.depth ?? 0)) innermost = around;
    }
    if (innermost) this.varyingIn.set(inst, innermost);
  }

  /** The innermost of the loops around the current block in which a value changes. */
  private innermostVaryingLoop(value: Value): Loop | undefined {
    let loop = this.varyingIn.get(value);
    while (loop && !this.forest.contains(loop, this.build.block)) loop = loop.parent;
    return loop;
  }

  private sumOf(value: Value): Sum {
    const addend = integerValue(value);
    if (addend !== undefined) return { parts: [], addend };
    const loop = this.innermostVaryingLoop(value);
    // A value defined in a loop that has exited stays whole, so that its parts are not live out of that loop too.
    const sum = loop === this.varyingIn.get(value) ? this.sums.get(value) : undefined;
    return sum ?? { parts: atDepth(loop?.depth ?? 0, value), addend: 0n };
  }

  /** Returns undefined if the result would have a single part. */
  private split(inst: Value): Sum | undefined {
    const { build } = this;
    const [a, b] = inst.args;
    const leftDepth = this.innermostVaryingLoop(a)?.depth ?? 0;
    const rightDepth = this.innermostVaryingLoop(b)?.depth ?? 0;
    const literal = integerValue(b);
    const isWhole = !this.sums.has(a) && !this.sums.has(b) && a.op !== "const";
    if (inst.op === "add" || inst.op === "sub") {
      if (isWhole && literal === undefined && leftDepth === rightDepth) return undefined;
      return this.combine(inst.op, this.sumOf(a), this.sumOf(b));
    }

    if (isWhole) return undefined;
    const left = this.sumOf(a);
    if (literal !== undefined) {
      const factor = inst.op === "shl" ? 1n << (literal & BigInt(inst.type.bits - 1)) : literal;
      const parts = left.parts.map((part) => part && build.op("mul", part, factor));
      return { parts, addend: BigInt.asIntN(inst.type.bits, left.addend * factor) };
    }
    if (leftDepth === rightDepth) return undefined;
    return leftDepth > rightDepth ? this.distribute(left, b, rightDepth) : this.distribute(this.sumOf(b), a, leftDepth);
  }

  private combine(op: "add" | "sub", left: Sum, right: Sum): Sum {
    const parts = [...left.parts];
    right.parts.forEach((part, depth) => {
      parts[depth] = part ? this.build.op(op, parts[depth] ?? constant(part.type, 0), part) : parts[depth];
    });
    return { parts, addend: op === "add" ? left.addend + right.addend : left.addend - right.addend };
  }

  /** Distributes `factor` over a sum. The parts no deeper than the factor are added first, and multiplied once. */
  private distribute({ parts, addend }: Sum, factor: Value, depth: number): Sum {
    const { build } = this;
    const outer = this.total({ parts: parts.slice(0, depth + 1), addend }, factor);
    const products = atDepth(depth, build.op("mul", outer, factor));
    for (const part of parts.slice(depth + 1)) products.push(part && build.op("mul", part, factor));
    return { parts: products, addend: 0n };
  }

  private assemble(address: Value): Value {
    return this.total(this.sumOf(address), address);
  }

  /** Adds up the parts, outermost first, in the type of `like`. */
  private total({ parts, addend }: Sum, like: Value): Value {
    let total: Value | undefined;
    for (const part of parts) if (part) total = total ? this.build.op("add", total, part) : part;
    if (!total) return constant(like.type, addend);
    return addend === 0n ? total : this.build.op("add", total, addend);
  }
}

function atDepth(depth: number, value: Value): (Value | undefined)[] {
  const parts: (Value | undefined)[] = [];
  while (parts.length < depth) parts.push(undefined);
  parts.push(value);
  return parts;
}
