// Instruction selection for AArch64: hands each operation to its patterns.

import type { Block, Inst, Value } from "../../../ir/core/module.ts";
import { VOID } from "../../../ir/core/types.ts";
import { assert, defined } from "../../../support/assert.ts";
import type { Placement } from "../../machine/block-order.ts";
import type { CalleeClobbers } from "../../machine/emit/module.ts";
import { type MachineFunction, NONE, type VirtualRegister } from "../../machine/function.ts";
import { EXTRACT_AT } from "../../machine/legalise/vector-memory.ts";
import { type Patterns, selectFunction } from "../../machine/select/select-function.ts";
import type { Instruction } from "../instruction.ts";
import { selectCondition } from "./conditions.ts";
import { buildVector, selectExtract, selectExtractAt, selectShuffle, selectSplat } from "./lanes.ts";
import { loadArgument, selectAtomic, selectFence, selectLoad, selectStore, storeArgument } from "./memory.ts";
import { REPRESENTATION } from "./representation.ts";
import { selectScalar } from "./scalars.ts";
import { Selector } from "./selector.ts";
import { selectVector } from "./vectors.ts";

const PATTERNS: Patterns<Selector> = {
  inst: selectInst,
  terminator: selectTerminator,
  parameter: (select, type, index) => loadArgument(select, "incoming", index, type),
  edgeArgument: (select, arg) => select.register(arg),
  copy: (select, target, source) => select.emitForm("copy", VOID, [source], { result: target }),
};

export function selectInstructions(
  placement: Placement<Instruction>,
  calleeClobbers: CalleeClobbers,
): MachineFunction<Instruction> {
  return selectFunction<Instruction, Selector>(new Selector(placement, calleeClobbers, REPRESENTATION), PATTERNS);
}

function selectTerminator(select: Selector, { terminator: { kind, args } }: Block): void {
  assert(kind !== "switch", "a switch is left");
  if (kind === "return" && args.length > 0) storeArgument(select, "incoming", 0, args[0]);
  select.emitForm(kind, VOID, [], { immediates: kind === "branch" ? [selectCondition(select, args[0])] : [] });
}

function selectInst(select: Selector, inst: Value): VirtualRegister {
  const { type, args } = inst;
  switch (inst.op) {
    case "load":
      return selectLoad(select, type, args[0]);
    case "store":
      return selectStore(select, args[0], args[1]);
    case "atomic":
      return selectAtomic(select, inst);
    case "fence":
      return selectFence(select, inst);
    case "call":
      return selectCall(select, inst);
    case "extract":
      return selectExtract(select, inst);
    case "splat":
      return selectSplat(select, type, args[0]);
    case "vector":
      return buildVector(select, inst);
    case "shuffle":
      return selectShuffle(select, inst);
    case "intrinsic":
      return inst.attr === EXTRACT_AT ? selectExtractAt(select, inst) : select.emit(inst.attr, type, args);
    default:
      return type.lanes === 1 ? selectScalar(select, inst) : selectVector(select, inst);
  }
}

function selectCall(select: Selector, { type, args, attr: callee }: Inst<"call">): VirtualRegister {
  for (const [index, arg] of args.entries()) storeArgument(select, "outgoing", index, arg);
  select.emitForm("call", VOID, [], { callee, clobbers: defined(select.calleeClobbers.get(callee)) });
  return type === VOID ? NONE : loadArgument(select, "outgoing", 0, type);
}
