// Scalarisation: turns each vector operation, load, store and block parameter into one for each lane.
// Needs: the front end's vectors, not the vectoriser's.
// Gives: vectors only where a signature has them. Such a value is a function's parameter or a
// call's result, used only by `extract`, or a `vector`, used only by a call or a return.
// Keeps: the control-flow graph.

import type { Builder } from "../../ir/core/builder.ts";
import { constant, createValue, type Func, undef, type Value } from "../../ir/core/module.ts";
import { resolve, rewriteInsts } from "../../ir/core/rewrite.ts";
import { I32, scalarOf, sizeBytes, type Type } from "../../ir/core/types.ts";
import { defined } from "../../support/assert.ts";
import { accessAt, joinBits, sliceBits } from "../memory/reinterpret.ts";

const isVector = (value: Value): boolean => value.type.lanes > 1;
const touchesVector = (inst: Value): boolean => isVector(inst) || inst.args.some(isVector);

export function splitVectors(fn: Func): void {
  if (!fn.blocks.some((block) => block.params.some(isVector) || block.insts.some(touchesVector))) return;
  new Splitter().run(fn);
}

class Splitter {
  private readonly lanes = new Map<Value, Value[]>();

  run(fn: Func): void {
    const [entry] = fn.blocks;
    const extracts = entry.params.filter(isVector).flatMap((param) => this.extractLanes(param));
    for (const block of fn.blocks.slice(1)) {
      block.params = block.params.flatMap((param) => {
        if (!isVector(param)) return param;
        const lanes = perLane(param.type, () => createValue("param", scalarOf(param.type), [], undefined));
        this.lanes.set(param, lanes);
        return lanes;
      });
    }

    rewriteInsts(fn, (inst, build) => (touchesVector(inst) ? this.split(inst, build) : inst));

    entry.insts = [...extracts, ...entry.insts];
    for (const { insts, terminator } of fn.blocks) {
      for (const edge of terminator.edges) edge.args = edge.args.flatMap((arg) => this.lanesOf(arg));
      const [result] = terminator.args;
      if (!result || !isVector(result)) continue;
      terminator.args = [createValue("vector", result.type, this.lanesOf(result), undefined, terminator.location)];
      insts.push(terminator.args[0]);
    }
  }

  private extractLanes(vector: Value): Value[] {
    const type = scalarOf(vector.type);
    const lanes = perLane(vector.type, (lane) => createValue("extract", type, [vector], lane, vector.location));
    this.lanes.set(vector, lanes);
    return lanes;
  }

  private lanesOf(value: Value): Value[] {
    if (!isVector(value)) return [value];
    const type = scalarOf(value.type);
    if (value.op === "const") return perLane(value.type, () => constant(type, value.attr));
    if (value.op === "undef") return perLane(value.type, () => undef(type));
    return defined(this.lanes.get(value), "a vector's lanes").map(resolve);
  }

  private split(inst: Value, build: Builder): Value | undefined {
    const operands = inst.args.map((arg) => this.lanesOf(arg));
    if (inst.op === "call") {
      inst.args = operands.map((lanes) => build.vector(lanes));
      if (!isVector(inst)) return inst;
      build.block.insts.push(inst, ...this.extractLanes(inst));
      return undefined;
    }
    const lanes = computeLanes(inst, operands, build);
    if (!isVector(inst)) return lanes[0];
    this.lanes.set(inst, lanes);
    return undefined;
  }
}

function perLane(type: Type, make: (lane: number) => Value): Value[] {
  const lanes: Value[] = [];
  for (let lane = 0; lane < type.lanes; lane++) lanes.push(make(lane));
  return lanes;
}

function computeLanes(inst: Value, operands: Value[][], build: Builder): Value[] {
  const type = scalarOf(inst.type);
  const [first, second] = operands;
  switch (inst.op) {
    case "splat":
      return perLane(inst.type, () => first[0]);
    case "vector":
      return operands.flat();
    case "extract":
      return [first[inst.attr]];
    case "insert":
      return first.with(inst.attr, second[0]);
    case "shuffle":
      return inst.attr.map((pick) => first[pick] ?? second[pick - first.length]);
    case "anyLane":
    case "allLanes":
      return [first.reduce((all, lane) => build.op(inst.op === "anyLane" ? "or" : "and", all, lane))];
    case "laneBits": {
      const bits = first.map((lane, index) => build.op("shl", build.convert("zext", lane, I32), index));
      return [bits.reduce((all, bit) => build.op("or", all, bit))];
    }
    case "bitcast": {
      const ratio = type.bits / first[0].type.bits;
      return perLane(inst.type, (lane) => {
        if (ratio >= 1) return joinBits(build, first.slice(lane * ratio, (lane + 1) * ratio), type);
        return sliceBits(build, first[Math.floor(lane * ratio)], (lane % (1 / ratio)) * sizeBytes(type), type);
      });
    }
    case "load":
      return perLane(inst.type, (lane) => {
        const offsetBytes = lane * sizeBytes(type);
        return build.load(type, build.offset(first[0], offsetBytes), accessAt(inst.attr, offsetBytes));
      });
    case "store":
      for (const [lane, value] of second.entries()) {
        const offsetBytes = lane * sizeBytes(value.type);
        build.store(build.offset(first[0], offsetBytes), value, accessAt(inst.attr, offsetBytes));
      }
      return [];
    default:
      return perLane(inst.type, (lane) => {
        const args = operands.map((lanes) => lanes[lane] ?? lanes[0]);
        return build.emit(inst.op, type, args, inst.attr);
      });
  }
}
