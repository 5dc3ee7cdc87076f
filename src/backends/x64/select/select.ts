// Instruction selection for x86-64: hands each operation to its patterns.

import type { Block, Inst, Value } from "../../../ir/core/module.ts";
import { I32, VOID } from "../../../ir/core/types.ts";
import { assert, defined } from "../../../support/assert.ts";
import type { Placement } from "../../machine/block-order.ts";
import type { CalleeClobbers } from "../../machine/emit/module.ts";
import { type MachineFunction, NONE, type VirtualRegister } from "../../machine/function.ts";
import { EXTRACT_AT } from "../../machine/legalise/vector-memory.ts";
import { type Patterns, selectFunction } from "../../machine/select/select-function.ts";
import type { X64Features } from "../features.ts";
import { argumentAddress, type Instruction } from "../instruction.ts";
import { matchAddress } from "./addresses.ts";
import { selectArithmetic } from "./arithmetic.ts";
import { selectCondition } from "./conditions.ts";
import { selectMask, selectSelect } from "./masks.ts";
import {
  load,
  selectAtomic,
  selectFence,
  selectGather,
  selectMaskedLoad,
  selectMaskedStore,
  selectScatter,
  store,
} from "./memory.ts";
import { bytesOf } from "./representation.ts";
import { selectScalarInteger } from "./scalar-integers.ts";
import { Selector } from "./selector.ts";
import { buildVector, loadLane, selectExtract, selectShuffle, selectSplat } from "./shuffles.ts";

const PATTERNS: Patterns<Selector> = {
  inst: selectInst,
  terminator: selectTerminator,
  parameter: (select, type, index) => load(select, type, argumentAddress("incoming", index)),
  edgeArgument: zeroExtended,
  copy: (select, target, source) => select.emitForm({ form: "copy" }, target, [source]),
};

export function selectInstructions(
  placement: Placement<Instruction>,
  features: X64Features,
  calleeClobbers: CalleeClobbers,
): MachineFunction<Instruction> {
  return selectFunction<Instruction, Selector>(new Selector(placement, calleeClobbers, features), PATTERNS);
}

/** The register of a value, with a clear upper half if it is an `i32`, as a parameter or an index needs. */
function zeroExtended(select: Selector, arg: Value): VirtualRegister {
  return arg.op === "trunc" && arg.type === I32 ? select.emit("mov", I32, 4, [arg]) : select.register(arg);
}

function selectTerminator(select: Selector, { terminator: { kind, args } }: Block): void {
  assert(kind !== "switch", "a switch is left");
  if (kind === "return" && args.length > 0) store(select, argumentAddress("incoming", 0), args[0]);
  select.emitForm({ form: kind, condition: kind === "branch" ? selectCondition(select, args[0]) : undefined });
}

/** Returns the register of the result, or NONE. */
function selectInst(select: Selector, inst: Value): VirtualRegister {
  const { type, args } = inst;
  switch (inst.op) {
    case "load":
      return load(select, type, matchAddress(select, args[0]));
    case "maskedLoad":
      return selectMaskedLoad(select, inst);
    case "gather":
      return selectGather(select, inst);
    case "atomic":
      return selectAtomic(select, inst);
    case "call":
      return selectCall(select, inst);
    case "store":
      store(select, matchAddress(select, args[0]), args[1]);
      return NONE;
    case "maskedStore":
      selectMaskedStore(select, args);
      return NONE;
    case "scatter":
      selectScatter(select, inst);
      return NONE;
    case "prefetch":
      return select.emit("prefetcht0", VOID, 4, [matchAddress(select, args[0])]);
    case "fence":
      selectFence(select, inst);
      return NONE;
    default:
      return selectPure(select, inst);
  }
}

function selectPure(select: Selector, inst: Value): VirtualRegister {
  const { type, args } = inst;
  if (inst.op === "extract") return selectExtract(select, inst);
  if (inst.op === "intrinsic" && inst.attr === EXTRACT_AT)
    return loadLane(select, args[0], zeroExtended(select, args[1]), 0);
  if (type.lanes === 1 && !type.isFloat) return selectScalarInteger(select, inst);
  if (type.bits === 1) return selectMask(select, inst);
  switch (inst.op) {
    case "select":
      return selectSelect(select, inst);
    case "shuffle":
      return selectShuffle(select, inst);
    case "permute":
      return select.emit("vpermd", type, bytesOf(type), args.toReversed());
    case "splat":
      return selectSplat(select, inst);
    case "vector":
      return buildVector(select, args);
    default:
      return selectArithmetic(select, inst);
  }
}

function selectCall(select: Selector, { type, args, attr: callee }: Inst<"call">): VirtualRegister {
  for (const [index, arg] of args.entries()) store(select, argumentAddress("outgoing", index), arg);
  select.emitForm({ form: "call", callee, clobbers: defined(select.calleeClobbers.get(callee)) });
  return type === VOID ? NONE : load(select, type, argumentAddress("outgoing", 0));
}
