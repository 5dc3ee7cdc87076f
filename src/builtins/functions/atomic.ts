// The atomic functions of OpenCL C 1.x, and those from C11. Floats are bit-cast to integers.

import type { ScalarName } from "../../ir/core/debug.ts";
import { constant, type Value } from "../../ir/core/module.ts";
import type { AtomicOperation, Ordering } from "../../ir/core/ops.ts";
import { I32, integerType, VOID } from "../../ir/core/types.ts";
import { defined } from "../../support/assert.ts";
import { instruction, integerBits } from "../lowering.ts";
import { fmax, fmin } from "../math/lowerings.ts";
import { type Call, defineBuiltins, type Lowering, type Row, recent } from "../table.ts";
import { accessThrough, bitsOf, irType, isSigned, spaceOf } from "../types.ts";
import { orderingOf } from "./ordering.ts";

export type Operation = AtomicOperation | "min" | "max";

const INTEGERS: readonly ScalarName[] = ["int", "uint", "long", "ulong"];
const ALL: readonly ScalarName[] = [...INTEGERS, "float", "double"];

/** Acts on the first argument. Returns the old value, as a T. */
export function atomic(call: Call, operation: Operation, operands: readonly Value[], ordering: Ordering): Value {
  const { build, scalar } = call;
  const args = [call.args[0], ...operands.map((operand) => integerBits(build, operand))];
  const attr = {
    ...ordering,
    space: spaceOf(call.argTypes[0]),
    operation:
      operation === "min" || operation === "max" ? (`${isSigned(scalar) ? "s" : "u"}${operation}` as const) : operation,
  };
  if (operation === "store") return build.emit("atomic", VOID, args, attr);
  return build.convert("bitcast", build.emit("atomic", integerType(bitsOf(scalar)), args, attr), irType(scalar));
}

/** A read-modify-write that the IR has no operation for, as a compare-and-swap loop. Returns the old value. */
export function updateInLoop(call: Call, update: (old: Value) => Value, ordering: Ordering): Value {
  const { build } = call;
  const first = atomic(call, "load", [], { ...ordering, order: "relaxed" });
  const [loop, end] = [build.newBlock([first.type]), build.newBlock()];
  const [old] = loop.params;
  build.jump(loop, [first]);
  build.block = loop;
  const found = atomic(call, "compareExchange", [old, update(old)], ordering);
  build.branch(build.op("eq", integerBits(build, found), integerBits(build, old)), end, { to: loop, args: [found] });
  build.block = end;
  return old;
}

/**
 * atomic_NAME, and atom_NAME from the extensions. With no operands, it adds or subtracts 1. The specification gives
 * 64 bits only to atom_NAME, but programs pass them to both, and a 32-bit overload would update half of the value.
 */
function legacy(name: string, operation: Operation, operandCount: number): Record<string, Row> {
  const forms = ["global", "local", "generic"].map((space) => `T(${space} T*${", T".repeat(operandCount)})`);
  const lower: Lowering = (call) => {
    const operands = operandCount === 0 ? [constant(irType(call.scalar), 1)] : call.args.slice(1);
    return atomic(call, operation, operands, { order: "relaxed", scope: "device" });
  };
  const over: readonly ScalarName[] = operation === "exchange" ? [...INTEGERS, "float"] : INTEGERS;
  const row = { over, widths: [1], forms, lower };
  return { [`atomic_${name}`]: { ...row, since: 110 }, [`atom_${name}`]: row };
}

export const legacyAtomicBuiltins = defineBuiltins({
  ...legacy("add", "add", 1),
  ...legacy("sub", "sub", 1),
  ...legacy("inc", "add", 0),
  ...legacy("dec", "sub", 0),
  ...legacy("xchg", "exchange", 1),
  ...legacy("cmpxchg", "compareExchange", 2),
  ...legacy("min", "min", 1),
  ...legacy("max", "max", 1),
  ...legacy("and", "and", 1),
  ...legacy("or", "or", 1),
  ...legacy("xor", "xor", 1),
});

/** atomic_NAME, and atomic_NAME_explicit, which also takes `orders` and perhaps a scope. */
function c11(
  name: string,
  over: readonly ScalarName[],
  form: string,
  lower: Lowering,
  orders = "int",
): Record<string, Row> {
  const row = { over, widths: [1], since: 200, lower };
  const open = form.slice(0, -1);
  return {
    [`atomic_${name}`]: { ...row, forms: [form] },
    [`atomic_${name}_explicit`]: { ...row, forms: [`${open}, ${orders})`, `${open}, ${orders}, int)`] },
  };
}

function withOperand(operation: Operation): Lowering {
  return (call) => atomic(call, operation, [call.args[1]], orderingOf(call.args[2], call.args[3]));
}

const load: Lowering = (call) => atomic(call, "load", [], orderingOf(call.args[1], call.args[2]));

/** C11's compare-exchange, around `swap`, which gives the value that it found. A failure stores that in `expected`. */
export function compareExchangeWith(call: Call, swap: (operands: Value[]) => Value): Value {
  const { build } = call;
  const [, expectedAddress, desired] = call.args;
  const access = accessThrough(call.argTypes[1]);
  const expected = build.load(desired.type, expectedAddress, access);
  const found = swap([expected, desired]);
  const succeeded = build.op("eq", integerBits(build, found), integerBits(build, expected));
  build.when(build.not(succeeded), () => build.store(expectedAddress, found, access));
  return succeeded;
}

/** The failure order is never stronger than the success order, so the latter is used for both. */
const compareExchange: Lowering = (call) =>
  compareExchangeWith(call, (operands) =>
    atomic(call, "compareExchange", operands, orderingOf(call.args[3], call.args[5])),
  );

const initialise: Lowering = ({ build, args, argTypes, scalar }) => {
  build.store(args[0], args[1], { space: spaceOf(argTypes[0]), alignBytes: bitsOf(scalar) / 8 });
  return undefined;
};

function setFlag(call: Call, operation: "exchange" | "store", value: number): Value {
  return atomic(call, operation, [constant(I32, value)], orderingOf(call.args[1], call.args[2]));
}

export const c11AtomicBuiltins = defineBuiltins({
  atomic_init: { over: ALL, widths: [1], forms: ["void(A*, T)"], since: 200, lower: initialise },
  ...c11("load", ALL, "T(const A*)", load),
  ...c11("store", ALL, "void(A*, T)", withOperand("store")),
  ...c11("exchange", ALL, "T(A*, T)", withOperand("exchange")),
  ...c11("compare_exchange_strong", ALL, "bool(A*, T*, T)", compareExchange, "int, int"),
  ...c11("compare_exchange_weak", ALL, "bool(A*, T*, T)", compareExchange, "int, int"),
  ...c11("fetch_add", INTEGERS, "T(A*, T)", withOperand("add")),
  ...c11("fetch_sub", INTEGERS, "T(A*, T)", withOperand("sub")),
  ...c11("fetch_and", INTEGERS, "T(A*, T)", withOperand("and")),
  ...c11("fetch_or", INTEGERS, "T(A*, T)", withOperand("or")),
  ...c11("fetch_xor", INTEGERS, "T(A*, T)", withOperand("xor")),
  ...c11("fetch_min", INTEGERS, "T(A*, T)", withOperand("min")),
  ...c11("fetch_max", INTEGERS, "T(A*, T)", withOperand("max")),
  ...c11("flag_test_and_set", ["int"], "bool(A*)", (call) => call.build.op("ne", setFlag(call, "exchange", 1), 0)),
  ...c11("flag_clear", ["int"], "void(A*)", (call) => setFlag(call, "store", 0)),
});

function onFloats(name: string, combine: Lowering): Record<string, Row> {
  return c11(name, ["float", "double"], "T(A*, T)", (call) => {
    const [, operand, order, scope] = call.args;
    const update = (old: Value): Value => defined(combine({ ...call, args: [old, operand] }));
    return updateInLoop(call, update, orderingOf(order, scope));
  });
}

/** cl_ext_float_atomics, without its `half` functions. */
export const floatAtomicBuiltins = recent(
  defineBuiltins({
    ...onFloats("fetch_add", instruction("fadd")),
    ...onFloats("fetch_sub", instruction("fsub")),
    ...onFloats("fetch_min", fmin),
    ...onFloats("fetch_max", fmax),
  }),
);
