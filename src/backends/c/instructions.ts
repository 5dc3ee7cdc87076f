// Writes one IR instruction, by handing it to the file that knows its kind.

import type { Inst, Value } from "../../ir/core/module.ts";
import type { Type } from "../../ir/core/types.ts";
import { defined } from "../../support/assert.ts";
import { spellAtomic, writeFence } from "./atomics.ts";
import { partCount } from "./c-types.ts";
import type { FunctionWriter } from "./function-writer.ts";
import { spellInsert, spellSelect, spellShuffle } from "./lanes.ts";
import { spellGather, spellLoad, writeMaskedStore, writeScatter, writeStore } from "./memory.ts";
import { spellScalar } from "./scalar.ts";
import { spellVector } from "./vector.ts";

export function writeInstruction(writer: FunctionWriter, inst: Value): void {
  switch (inst.op) {
    case "store":
      writeStore(writer, inst);
      break;
    case "maskedStore":
      writeMaskedStore(writer, inst);
      break;
    case "scatter":
      writeScatter(writer, inst);
      break;
    case "fence":
      writeFence(writer, inst);
      break;
    default:
      writer.define(inst, spellResult(writer, inst));
  }
}

function spellResult(writer: FunctionWriter, inst: Value): readonly string[] {
  const operands = (): string[] => inst.args.map((arg) => writer.whole(arg));
  switch (inst.op) {
    case "load":
      return spellLoad(writer, inst);
    case "gather":
      return spellGather(writer, inst);
    case "atomic":
      return spellAtomic(writer, inst);
    case "call":
      return spellCall(writer, inst);
    case "select":
      return spellSelect(writer, inst);
    case "splat":
      return writer.splat(inst.type, operands()[0]);
    case "vector":
      return writer.assemble(inst.type, operands());
    case "extract":
      return [writer.lane(inst.args[0], inst.attr)];
    case "insert":
      return spellInsert(writer, inst, inst.attr);
    case "shuffle":
      return spellShuffle(writer, inst, inst.attr);
    case "laneBits":
      return [`lane_bits(${operands()})`];
    case "anyLane":
      return [`lane_bits(${operands()}) != 0`];
    case "allLanes":
      return [`lane_bits(${operands()}) == ${2 ** writer.lanes - 1}`];
    default:
      return inst.type.lanes > 1 ? spellVector(writer, inst) : [spellScalar(inst, operands())];
  }
}

/** A function returns two parts in a struct. */
export function resultTypeOf(writer: FunctionWriter, type: Type): string {
  return partCount(type) === 0 ? "void" : `${writer.typeOf(type)}${partCount(type) === 2 ? "_pair" : ""}`;
}

function spellCall(writer: FunctionWriter, { type, args, attr: callee }: Inst<"call">): string[] {
  const operands = ["m", ...args.flatMap((arg) => writer.parts(arg))];
  const call = `${defined(writer.functionNames.get(callee), callee.name)}(${operands.join(", ")})`;
  if (partCount(type) === 1) return [call];
  if (partCount(type) === 0) {
    writer.statement(`${call};`);
    return [];
  }
  const pair = writer.keep(resultTypeOf(writer, type), call);
  return [`${pair}.first`, `${pair}.second`];
}
