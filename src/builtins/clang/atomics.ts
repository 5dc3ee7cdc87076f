// GCC's `__sync_*` and `__atomic_*` built-ins, which act on plain integers.
//
// The IR has atomics of 32 and 64 bits. One on a `char` or a `short` is a compare-and-swap loop on
// the aligned word around it, as in LLVM's AtomicExpand pass.

import { constant, type Value } from "../../ir/core/module.ts";
import type { Ordering } from "../../ir/core/ops.ts";
import { I8, I32, I64, PTR, VOID } from "../../ir/core/types.ts";
import { atomic, compareExchangeWith, type Operation, updateInLoop } from "../functions/atomic.ts";
import { orderingOf } from "../functions/ordering.ts";
import { type Call, defineBuiltins, type Lowering, type Row } from "../table.ts";
import { bitsOf, integers, irType, isSigned } from "../types.ts";

type Update = Operation | "nand";

const SEQUENTIAL = orderingOf(undefined, undefined);

/** The value that an update leaves in memory. */
function updated({ build, scalar }: Call, update: Update, old: Value, [operand, desired]: readonly Value[]): Value {
  switch (update) {
    case "load":
      return old;
    case "store":
    case "exchange":
      return operand;
    case "compareExchange":
      return build.select(build.op("eq", old, operand), desired, old);
    case "nand":
      return build.not(build.op("and", old, operand));
    case "min":
    case "max":
      return build.op(`${isSigned(scalar) ? "s" : "u"}${update}`, old, operand);
    default:
      return build.op(update, old, operand);
  }
}

/** Emits an atomic update of any width, and returns the old value. */
function apply(call: Call, update: Update, operands: readonly Value[], ordering: Ordering): Value {
  const { build, scalar } = call;
  const next = (old: Value): Value => updated(call, update, old, operands);
  if (bitsOf(scalar) >= 32) {
    return update === "nand" ? updateInLoop(call, next, ordering) : atomic(call, update, operands, ordering);
  }
  const offset = build.op("and", build.convert("ptrtoint", call.args[0], I64), 3);
  const address = build.emit("ptradd", PTR, [call.args[0], build.op("sub", constant(I64, 0), offset)], {
    scaleBytes: 1,
  });
  const onWord: Call = { ...call, scalar: "uint", args: [address] };
  const shift = build.op("shl", build.convert("trunc", offset, I32), 3);
  const extract = (word: Value): Value => build.convert("trunc", build.op("lshr", word, shift), irType(scalar));
  if (update === "load") return extract(atomic(onWord, "load", [], ordering));
  const replace = (word: Value): Value => {
    const old = extract(word);
    const changedBits = build.convert("zext", build.op("xor", old, next(old)), I32);
    return build.op("xor", word, build.op("shl", changedBits, shift));
  };
  return extract(updateInLoop(onWord, replace, ordering));
}

function row(form: string, lower: Lowering): Row {
  return { over: integers, widths: [1], forms: [form], lower };
}

/** A read-modify-write that returns the old or the new value. `ordering` receives the call's third argument. */
function fetching(form: string, update: Update, gives: "old" | "new", ordering: (order?: Value) => Ordering): Row {
  return row(form, (call) => {
    const old = apply(call, update, [call.args[1]], ordering(call.args[2]));
    return gives === "old" ? old : updated(call, update, old, [call.args[1]]);
  });
}

const sync = (update: Update, gives: "old" | "new" = "old"): Row =>
  fetching("T(T*, T, ...)", update, gives, () => SEQUENTIAL);

const ordered = (update: Update, gives: "old" | "new" = "old", form = "T(T*, T, int)"): Row =>
  fetching(form, update, gives, (order) => orderingOf(order, undefined));

const compareAndSwap = (call: Call): Value => apply(call, "compareExchange", call.args.slice(1, 3), SEQUENTIAL);

const compareExchange: Lowering = (call) =>
  compareExchangeWith(call, (operands) =>
    apply(call, "compareExchange", operands, orderingOf(call.args[4], undefined)),
  );

function setFlag(call: Call, update: Update, value: number): Value {
  return apply({ ...call, scalar: "uchar" }, update, [constant(I8, value)], orderingOf(call.args[1], undefined));
}

/** Keeps the compiler from moving accesses across it, and orders nothing between work-items. */
const compilerBarrier: Lowering = ({ build }) => build.emit("fence", VOID, [], { order: "relaxed", scope: "workItem" });

const fence: Lowering = ({ build, args }) => build.emit("fence", VOID, [], orderingOf(args[0], undefined));

const rows: Record<string, Row> = {
  __sync_fetch_and_umin: sync("umin"),
  __sync_fetch_and_umax: sync("umax"),
  __sync_fetch_and_min: sync("smin"),
  __sync_fetch_and_max: sync("smax"),
  __sync_swap: sync("exchange"),
  __sync_lock_test_and_set: sync("exchange"),
  __sync_lock_release: row("void(T*, ...)", (call) =>
    apply(call, "store", [constant(irType(call.scalar), 0)], { ...SEQUENTIAL, order: "release" }),
  ),
  __sync_val_compare_and_swap: row("T(T*, T, T, ...)", compareAndSwap),
  __sync_bool_compare_and_swap: row("bool(T*, T, T, ...)", (call) =>
    call.build.op("eq", compareAndSwap(call), call.args[1]),
  ),
  __sync_synchronize: { forms: ["void()"], lower: fence },

  __atomic_load_n: row("T(const T*, int)", (call) => apply(call, "load", [], orderingOf(call.args[1], undefined))),
  __atomic_store_n: ordered("store", "old", "void(T*, T, int)"),
  __atomic_exchange_n: ordered("exchange"),
  __atomic_compare_exchange_n: row("bool(T*, T*, T, bool, int, int)", compareExchange),
  __atomic_test_and_set: {
    forms: ["bool(void*, int)"],
    lower: (call) => call.build.op("ne", setFlag(call, "exchange", 1), 0),
  },
  __atomic_clear: { forms: ["void(void*, int)"], lower: (call) => setFlag(call, "store", 0) },
  __atomic_thread_fence: { forms: ["void(int)"], lower: fence },
  __atomic_signal_fence: { forms: ["void(int)"], lower: compilerBarrier },
};
for (const update of ["add", "sub", "and", "or", "xor", "nand", "min", "max"] as const) {
  rows[`__atomic_fetch_${update}`] = ordered(update);
  rows[`__atomic_${update}_fetch`] = ordered(update, "new");
  if (update === "min" || update === "max") continue;
  rows[`__sync_fetch_and_${update}`] = sync(update);
  rows[`__sync_${update}_and_fetch`] = sync(update, "new");
}

// As in Clang, the size in a name such as `__sync_fetch_and_add_4` is ignored in favour of the pointer's type.
for (const name of Object.keys(rows).filter((each) => each.startsWith("__sync_") && each !== "__sync_synchronize")) {
  for (const bytes of [1, 2, 4, 8]) rows[`${name}_${bytes}`] = rows[name];
}

export const clangAtomicBuiltins = defineBuiltins(rows);
