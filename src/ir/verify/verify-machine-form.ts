// Checks that a function is in the machine form that a CPU back end translates (see `CpuKernel`).

import { DominatorTree } from "../analysis/dominators.ts";
import {
  type Block,
  type Func,
  integerValue,
  isAccess,
  isAllOnes,
  isLiteral,
  type Terminator,
  type Value,
} from "../core/module.ts";
import type { Op } from "../core/ops.ts";
import { ADDRESS_TYPES, type AddressModel, type Type } from "../core/types.ts";
import { reportBrokenIr, verifyFunc } from "./verify.ts";

const LOWERED_AWAY: ReadonlySet<Op> = new Set([
  "address",
  "ptradd",
  "spaceCast",
  "inSpace",
  "ptrtoint",
  "inttoptr",
  "declare",
  "copy",
  "clear",
  "workItem",
  "imageInfo",
  "printfBuffer",
  "intrinsic",
  "barrier",
  "yield",
  "assert",
  "subGroupBarrier",
  "subGroupShuffle",
  "subGroupBallot",
]);
const MAKES_NARROW: ReadonlySet<Op> = new Set(["load", "maskedLoad", "gather", "trunc"]);
const TAKES_NARROW: ReadonlySet<Op> = new Set(["store", "maskedStore", "scatter", "sext", "zext"]);

/** The operations that may give a shorter vector, with its element. A `vector` is then the mask of a `maskedLoad`. */
const MAKES_PIECE = new Map<Op, string>([
  ["load", "i32"],
  ["maskedLoad", "i32"],
  ["shuffle", "i32"],
  ["vector", "i1"],
]);

const isNarrow = (type: Type) => type.bits === 8 || type.bits === 16;

/** Throws an InternalError if `fn` is invalid, or is not in machine form for vectors of `lanes` lanes. */
export function verifyMachineForm(fn: Func, lanes: number, model: AddressModel = "arena"): void {
  verifyFunc(fn);
  if (fn.blocks.length === 0) reportBrokenIr(fn, "a function has no body");
  if ([...fn.paramTypes, fn.resultType].some(({ lanes }) => lanes > 1)) reportBrokenIr(fn, "a call passes a vector");
  if (fn.variables.length > 0) reportBrokenIr(fn, "a variable is left");

  const checkValue = (value: Value, culprit: Value | Terminator): void => {
    const { op, type } = value;
    if (LOWERED_AWAY.has(op)) reportBrokenIr(fn, `'${op}' is left`, culprit);
    if (type.element === "ptr") reportBrokenIr(fn, "a pointer is left", culprit);
    const isPiece = type.lanes % 4 === 0 && MAKES_PIECE.get(op) === type.element;
    if (type.lanes !== 1 && type.lanes !== lanes && !isPiece)
      reportBrokenIr(fn, `a vector does not have ${lanes} lanes`, culprit);
    if (op === "bitcast" && type.lanes !== value.args[0].type.lanes) {
      reportBrokenIr(fn, "a bitcast changes the number of lanes", culprit);
    }
    if (isNarrow(type) && !isLiteral(value) && !MAKES_NARROW.has(op)) {
      reportBrokenIr(fn, `'${op}' may not give an ${type.name}`, culprit);
    }
  };
  const checkAddress = (inst: Value): void => {
    if (!isAccess(inst)) return;
    const [address, indices] = inst.args;
    if (address.type !== ADDRESS_TYPES[model]) reportBrokenIr(fn, `an address is an ${address.type.name}`, inst);
    if (model === "flat") return;
    if (inst.op === "maskedLoad") reportBrokenIr(fn, "the arena model has no masked loads", inst);
    if (inst.op !== "gather" && inst.op !== "scatter") return;
    const isPlain = integerValue(address) === 0n && indices.type.bits === 32 && inst.attr.scaleBytes === 1;
    if (!isPlain || (inst.op === "gather" && !isAllOnes(inst.args[2]))) {
      reportBrokenIr(fn, "the arena model has no base, scale or masked gather", inst);
    }
  };
  const checkUse = (operand: Value, user: Value | Terminator): void => {
    if (isLiteral(operand)) checkValue(operand, user);
    if (isNarrow(operand.type) && !("op" in user && TAKES_NARROW.has(user.op))) {
      reportBrokenIr(fn, `an ${operand.type.name} may not be used here`, user);
    }
  };

  for (const { params, insts, terminator } of fn.blocks) {
    for (const value of [...params, ...insts]) {
      checkValue(value, value);
      for (const arg of value.args) checkUse(arg, value);
      checkAddress(value);
    }
    for (const { args } of [terminator, ...terminator.edges]) for (const arg of args) checkUse(arg, terminator);
  }
  checkReducible(fn);
}

/** A graph is reducible when every edge that goes back in reverse postorder leads to a dominator. */
function checkReducible(fn: Func): void {
  const tree = new DominatorTree(fn);
  const seen = new Set<Block>();
  for (const block of tree.order) {
    seen.add(block);
    if (block.terminator.edges.some(({ to }) => seen.has(to) && !tree.dominates(to, block))) {
      reportBrokenIr(fn, "control flow is not reducible", block.terminator);
    }
  }
}
