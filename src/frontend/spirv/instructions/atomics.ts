// Atomics, barriers and fences.
//
// Scopes and memory semantics become the `memory_scope`, `memory_order` and fence flags of OpenCL C. Unoptimised
// C++ computes them at run time. Such a scope or order counts as the strongest, which is right for any value.

import { orderingOf } from "../../../builtins/functions/ordering.ts";
import { integerBits } from "../../../builtins/lowering.ts";
import { constant, integerValue, type Value } from "../../../ir/core/module.ts";
import type { AtomicOperation } from "../../../ir/core/ops.ts";
import { I32, I64, integerType, PTR, type Type, VOID } from "../../../ir/core/types.ts";
import type { FunctionTranslator, Handler, Handlers } from "../function.ts";
import type { Instruction } from "../read/binary.ts";
import { MEMORY_SEMANTICS, SCOPE } from "../read/enumerants.ts";
import { malformed, unsupported } from "../read/errors.ts";
import { asInt, callBuiltin } from "./call-builtin.ts";

/** OpenCL C's values. */
const MEMORY_SCOPE = { workItem: 0, workGroup: 1, device: 2, allDevices: 3, subGroup: 4 } as const;
const MEMORY_ORDER = { relaxed: 0, acquire: 2, release: 3, acqRel: 4, seqCst: 5 } as const;

/** By SPIR-V's Scope. */
const SCOPES = ["allDevices", "device", "workGroup", "subGroup", "workItem"] as const;

function wordAt(fx: FunctionTranslator, id: number): Value {
  const value = fx.value(id);
  return value.type === I32 ? value : malformed("a scope or a memory semantics is not a 32-bit integer");
}

function memoryScope(fx: FunctionTranslator, id: number): Value {
  const known = integerValue(wordAt(fx, id));
  return constant(I32, MEMORY_SCOPE[SCOPES[Number(known)] ?? "allDevices"]);
}

function memoryOrder(fx: FunctionTranslator, id: number): Value {
  const { Acquire, Release, AcquireRelease, SequentiallyConsistent } = MEMORY_SEMANTICS;
  const bits = Number(integerValue(wordAt(fx, id)) ?? SequentiallyConsistent);
  const [acquires, releases] = [bits & (Acquire | AcquireRelease), bits & (Release | AcquireRelease)];
  const weaker = acquires ? (releases ? "acqRel" : "acquire") : releases ? "release" : "relaxed";
  return constant(I32, MEMORY_ORDER[bits & SequentiallyConsistent ? "seqCst" : weaker]);
}

/** The flags for local, global and image memory are 1, 2 and 4. */
function fenceFlags(fx: FunctionTranslator, id: number): Value {
  const { build } = fx;
  const semantics = wordAt(fx, id);
  const known = integerValue(semantics);
  if (known !== undefined) return constant(I32, ((known >> 8n) & 3n) | ((known >> 9n) & 4n));
  const field = (shift: number, mask: number): Value => build.op("and", build.op("lshr", semantics, shift), mask);
  return build.op("or", field(8, 3), field(9, 4));
}

/** The order and the scope of an atomic instruction. */
function orderingAt(fx: FunctionTranslator, inst: Instruction): [Value, Value] {
  const order = memoryOrder(fx, inst.at(2));
  // llvm-spirv gives the atomics of OpenCL C 1.x work-group scope, though they are atomic across the device.
  const mayBeLegacy = fx.unit.module.openClCVersion !== undefined && integerValue(order) === 0n;
  const isNarrow = integerValue(fx.value(inst.at(1))) === BigInt(SCOPE.Workgroup);
  return [order, mayBeLegacy && isNarrow ? constant(I32, MEMORY_SCOPE.device) : memoryScope(fx, inst.at(1))];
}

function emitAtomic(
  fx: FunctionTranslator,
  inst: Instruction,
  operation: AtomicOperation,
  type: Type,
  operands: Value[],
): Value {
  const { build } = fx;
  if (type.bits < 32) unsupported(`atomics on ${type.bits} bits`);
  const { pointer, access } = fx.place(inst.at(0));
  const bitsOf = (value: Value): Value =>
    type === PTR ? build.convert("ptrtoint", value, I64) : integerBits(build, value);
  if (operands.some((operand) => operand.type !== type)) malformed("the operands have the wrong types");
  const attr = { ...orderingOf(...orderingAt(fx, inst)), operation, space: access.space };
  const args = [pointer, ...operands.map(bitsOf)];
  if (operation === "store") return build.emit("atomic", VOID, args, attr);
  return build.convert(
    type === PTR ? "inttoptr" : "bitcast",
    build.emit("atomic", integerType(type.bits), args, attr),
    type,
  );
}

function atomic(operation: AtomicOperation, ...operandIndices: number[]): Handler {
  return (fx, inst) => {
    const operands = operandIndices.map((index) => fx.value(inst.at(index)));
    return emitAtomic(fx, inst, operation, operands.at(0)?.type ?? fx.resultType(inst).ir, operands);
  };
}

function byOne(operation: "add" | "sub"): Handler {
  return (fx, inst) => {
    const { ir } = fx.resultType(inst);
    return emitAtomic(fx, inst, operation, ir, [constant(ir, 1)]);
  };
}

function onFloats(name: string): Handler {
  return (fx, inst) => {
    const operand = fx.typed(inst.at(3));
    if (operand.value.type.bits < 32) unsupported("atomics on halves");
    return callBuiltin(fx, name, [fx.typed(inst.at(0)), operand, ...orderingAt(fx, inst).map(asInt)]);
  };
}

/** Whether an instruction's execution scope is the work-group, and not the sub-group. */
export function isWorkGroupScope(fx: FunctionTranslator, id: number): boolean {
  const scope = fx.integer(id);
  if (scope !== SCOPE.Workgroup && scope !== SCOPE.Subgroup) unsupported(`execution scope ${scope}`);
  return scope === SCOPE.Workgroup;
}

export const atomicHandlers: Handlers = {
  AtomicLoad: atomic("load"),
  AtomicStore: atomic("store", 3),
  AtomicExchange: atomic("exchange", 3),
  AtomicCompareExchange: atomic("compareExchange", 5, 4),
  AtomicCompareExchangeWeak: atomic("compareExchange", 5, 4),
  AtomicIIncrement: byOne("add"),
  AtomicIDecrement: byOne("sub"),
  AtomicIAdd: atomic("add", 3),
  AtomicISub: atomic("sub", 3),
  AtomicSMin: atomic("smin", 3),
  AtomicUMin: atomic("umin", 3),
  AtomicSMax: atomic("smax", 3),
  AtomicUMax: atomic("umax", 3),
  AtomicAnd: atomic("and", 3),
  AtomicOr: atomic("or", 3),
  AtomicXor: atomic("xor", 3),
  AtomicFAddEXT: onFloats("atomic_fetch_add_explicit"),
  AtomicFMinEXT: onFloats("atomic_fetch_min_explicit"),
  AtomicFMaxEXT: onFloats("atomic_fetch_max_explicit"),
  AtomicFlagTestAndSet: (fx, inst) => fx.build.op("ne", emitAtomic(fx, inst, "exchange", I32, [constant(I32, 1)]), 0),
  AtomicFlagClear: (fx, inst) => emitAtomic(fx, inst, "store", I32, [constant(I32, 0)]),

  ControlBarrier(fx, inst) {
    const name = isWorkGroupScope(fx, inst.at(0)) ? "work_group_barrier" : "sub_group_barrier";
    return callBuiltin(fx, name, [fenceFlags(fx, inst.at(2)), memoryScope(fx, inst.at(1))].map(asInt));
  },
  MemoryBarrier(fx, inst) {
    const operands = [fenceFlags(fx, inst.at(1)), memoryOrder(fx, inst.at(1)), memoryScope(fx, inst.at(0))];
    return callBuiltin(fx, "atomic_work_item_fence", operands.map(asInt));
  },
};
