// Instruction selection: dispatches on the IR operation.

import type { Inst, Value } from "../../../ir/core/module.ts";
import { defined } from "../../../support/assert.ts";
import { type Expr, i32, op } from "../expression.ts";
import { CONTROL } from "../opcodes.ts";
import { partTypesOf, type Selection } from "../selection.ts";
import { emitFence, selectAtomic } from "./atomics.ts";
import {
  ALL_LANES,
  laneBits,
  selectInsert,
  selectSelect,
  selectShuffle,
  selectSplat,
  selectVectorOf,
} from "./lanes.ts";
import { emitMaskedStore, emitScatter, emitStore, selectGather, selectLoad } from "./memory.ts";
import { selectScalar } from "./scalar.ts";
import { selectFma, selectVector } from "./vector.ts";

export function emitInstruction(selection: Selection, inst: Value): void {
  switch (inst.op) {
    case "store":
      emitStore(selection, inst);
      break;
    case "maskedStore":
      emitMaskedStore(selection, inst);
      break;
    case "scatter":
      emitScatter(selection, inst);
      break;
    case "fence":
      emitFence(selection, inst);
      break;
    default:
      selection.define(inst, selectResult(selection, inst));
  }
}

function selectResult(selection: Selection, inst: Value): readonly Expr[] {
  switch (inst.op) {
    case "load":
      return selectLoad(selection, inst);
    case "gather":
      return selectGather(selection, inst);
    case "atomic":
      return selectAtomic(selection, inst);
    case "call":
      return selectCall(selection, inst);
    case "fma":
      return selectFma(selection, inst);
    case "select":
      return selectSelect(selection, inst);
    case "splat":
      return selectSplat(selection, inst);
    case "vector":
      return selectVectorOf(selection, inst);
    case "extract":
      return [selection.lane(inst.args[0], inst.attr)];
    case "insert":
      return selectInsert(selection, inst, inst.attr);
    case "shuffle":
      return selectShuffle(selection, inst, inst.attr);
    case "laneBits":
      return [laneBits(selection, inst.args[0])];
    case "anyLane":
      return [op("i32.ne", laneBits(selection, inst.args[0]), i32(0))];
    case "allLanes":
      return [op("i32.eq", laneBits(selection, inst.args[0]), i32(ALL_LANES))];
    default: {
      if (inst.type.lanes > 1) return selectVector(selection, inst);
      const operands = inst.args.map((arg) => selection.whole(arg));
      return [selectScalar(selection, inst, operands)];
    }
  }
}

function selectCall(selection: Selection, inst: Inst<"call">): Expr[] {
  const { code } = selection;
  for (const part of inst.args.flatMap((arg) => selection.parts(arg))) code.emit(part);
  code.instruction(CONTROL.call, [defined(selection.module.functionIndices.get(inst.attr), inst.attr.name)]);
  const results = partTypesOf(inst.type).map((type) => code.newLocal(type));
  for (const result of results.toReversed()) code.pop(result);
  return results;
}
