// Outlines the loops that run faster one lane at a time, so that the vectoriser leaves them scalar. In such a loop each
// lane reads its own range of memory, of its own length, and computes little, as in a sparse matrix-vector product. In
// lockstep its accesses are gathers, every lane waits for the longest, and the hardware prefetcher sees no pattern.
// Needs: a kernel body in scalar machine form, and its divergence analysis.
// Gives: a call in place of each such loop. The new functions leave their results in the frame, and are returned.

import { forEachOperandList, removeUnreachable } from "../../ir/analysis/cfg.ts";
import type { Loop, LoopForest } from "../../ir/analysis/loops.ts";
import { Builder } from "../../ir/core/builder.ts";
import {
  addParam,
  constant,
  createFunc,
  type Func,
  integerValue,
  isLiteral,
  isSubGroupOperation,
  type Value,
} from "../../ir/core/module.ts";
import type { Access } from "../../ir/core/ops.ts";
import { I32, sizeBytes, storedType, type Type } from "../../ir/core/types.ts";
import { inputParam, kernelBodyOf } from "../../ir/workgroup/kernel-body.ts";
import { TUNING } from "../../target/tuning.ts";
import { constantFactor } from "../lower/address-terms.ts";
import { isIndexExtension } from "../scalar/fold/patterns.ts";
import type { Divergence } from "./analysis/divergence.ts";

const RESULT_ACCESS: Access = { space: "private", alignBytes: 4 };

export function serialiseLoops(fn: Func, divergence: Divergence): Func[] {
  const { frame } = kernelBodyOf(fn).layout;
  const forest = divergence.nesting.loops;
  const { lanes, vectors } = divergence.shapes.gang;
  const chosen = forest.loops.filter((loop) => loop.children.length === 0 && isFasterSerially(loop, divergence));
  const outlined = chosen.map((loop, i) => {
    const resultAddress = (type: Type, build: Builder): Value => {
      const size = sizeBytes(type);
      const start = build.op("add", inputParam(fn, { kind: "frame" }), frame.reserve(size * lanes * vectors, 32));
      return build.advance(start, build.op("mul", inputParam(fn, { kind: "lane" }), size));
    };
    return outline(fn, loop, forest, `${fn.name}.loop${i}`, resultAddress);
  });
  removeUnreachable(fn);
  return outlined;
}

function isFasterSerially(loop: Loop, divergence: Divergence): boolean {
  if (divergence.divergentExits(loop).length === 0) return false;
  const insts = loop.blocks.flatMap((block) => block.insts);
  if (insts.some((inst) => inst.op === "barrier" || isSubGroupOperation(inst))) return false;
  const isGather = (inst: Value): boolean =>
    (inst.op === "load" || inst.op === "store") &&
    ![0, sizeBytes((inst.args[1] ?? inst).type)].includes(divergence.likelyStride(inst.args[0]) ?? -1);
  const gathers = insts.filter(isGather);
  const work = insts.filter((inst) => divergence.shapeOf(inst).kind === "varying").length - gathers.length;
  const inside = new Set([...insts, ...loop.blocks.flatMap((block) => block.params)]);
  const isSequential = (gather: Value): boolean => {
    const step = Math.abs(stepPerIteration(gather.args[0], loop, inside, 0));
    return step > 0 && step <= TUNING.maxSerialStepBytes;
  };
  return work <= TUNING.maxWorkPerGather * gathers.length && gathers.some(isSequential);
}

/** How much a value grows in each iteration; NaN if that is not a constant. */
function stepPerIteration(value: Value, loop: Loop, inside: ReadonlySet<Value>, depth: number): number {
  if (!inside.has(value)) return 0;
  const carried: Value | undefined = loop.backEdges[0].edge.args[loop.header.params.indexOf(value)];
  if (carried?.op === "add" && carried.args[0] === value) return Number(integerValue(carried.args[1]));
  if (depth > 8) return Number.NaN;
  const step = (arg: Value): number => stepPerIteration(arg, loop, inside, depth + 1);
  const [a, b] = value.args;
  if (isIndexExtension(value)) return step(a);
  if (value.op === "add") return step(a) + step(b);
  if (value.op === "sub") return step(a) - step(b);
  const factor = constantFactor(value);
  return factor === undefined ? Number.NaN : step(a) * Number(factor);
}

/** The new function stores the arguments of the exit that it takes, and returns that exit's number. */
function outline(
  fn: Func,
  loop: Loop,
  forest: LoopForest,
  name: string,
  resultAddress: (type: Type, build: Builder) => Value,
): Func {
  const callee = createFunc(name, "internal", [], I32);
  callee.inline = "never";
  const inner = Builder.define(callee);
  const outer = new Builder(fn, loop.entries[0].from);
  const entry = inner.block;
  inner.jump(loop.header, loop.entries[0].edge.args);
  callee.blocks.push(...loop.blocks);
  const callSite = outer.block;

  const exitBlocks = forest.exits(loop).map(({ edge }, exit) => {
    outer.block = callSite;
    const addresses = edge.args.map((arg) => resultAddress(storedType(arg.type), outer));
    outer.block = outer.newBlock();
    inner.block = inner.newBlock();
    const results = edge.args.map((arg, i) => {
      inner.store(addresses[i], inner.convert("zext", arg, storedType(arg.type)), RESULT_ACCESS);
      const loaded = outer.load(storedType(arg.type), addresses[i], RESULT_ACCESS);
      return arg.type.bits === 1 ? outer.op("ne", loaded, 0) : loaded;
    });
    inner.return(constant(I32, exit));
    outer.jump(edge.to, results);
    [edge.to, edge.args] = [inner.block, []];
    return outer.block;
  });

  const own = new Set(callee.blocks.flatMap((block) => [...block.params, ...block.insts]));
  const inputs = new Map<Value, Value>();
  for (const block of callee.blocks) {
    forEachOperandList(block, (operands) => {
      for (const [i, operand] of operands.entries()) {
        if (own.has(operand) || isLiteral(operand)) continue;
        operands[i] = inputs.get(operand) ?? addParam(entry, operand.type);
        inputs.set(operand, operands[i]);
      }
    });
  }
  callee.paramTypes = entry.params.map((param) => param.type);

  outer.block = callSite;
  const taken = outer.call(callee, [...inputs.keys()]);
  const cases = exitBlocks.slice(1).map((_, exit) => BigInt(exit));
  if (cases.length === 0) outer.jump(exitBlocks[0]);
  else outer.switch(taken, cases, exitBlocks);
  return callee;
}
