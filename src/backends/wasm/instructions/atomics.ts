// Selects instructions for atomic operations and fences. WebAssembly's atomics are all sequentially
// consistent. On memory that only one thread can access, plain loads and stores are used instead.

import type { Inst } from "../../../ir/core/module.ts";
import type { AtomicOperation } from "../../../ir/core/ops.ts";
import { isThreadOwned } from "../../../ir/core/types.ts";
import { type Address, access, type Expr, memoryArgument, op, opWith, select } from "../expression.ts";
import type { FunctionCode } from "../function-code.ts";
import type { WasmType } from "../opcodes.ts";
import { laneTypeOf, type Selection } from "../selection.ts";
import { addressOf } from "./memory.ts";
import { MIN_MAX_COMPARISONS } from "./scalar.ts";

type Update = Exclude<AtomicOperation, "load" | "store">;

export function selectAtomic(selection: Selection, inst: Inst<"atomic">): Expr[] {
  const { code } = selection;
  const { operation, space } = inst.attr;
  const type = laneTypeOf(operation === "store" ? inst.args[1].type : inst.type);
  const address = addressOf(selection, inst.args[0]);
  const operands = inst.args.slice(1).map((arg) => selection.whole(arg));
  const isShared = selection.module.options.sharedMemory && !isThreadOwned(space);
  if (operation === "load" || operation === "store") {
    const move = isShared
      ? atomic(type, operation, address, operands)
      : access(`${type}.${operation}`, address, ...operands);
    if (operation === "load") return [move];
    code.emit(move);
    return [];
  }
  if (isShared) return [updateShared(code, type, operation, address, operands)];
  const old = code.keep(access(`${type}.load`, address));
  code.emit(access(`${type}.store`, address, updated(operation, old, operands)));
  return [old];
}

export function emitFence(selection: Selection, { attr: { scope } }: Inst<"fence">): void {
  const spansThreads = scope === "device" || scope === "allDevices";
  if (spansThreads && selection.module.options.sharedMemory) selection.code.emit(opWith("atomic.fence", [0]));
}

function atomic(type: WasmType, name: string, address: Address, operands: readonly Expr[]): Expr {
  const immediates = memoryArgument(address.offsetBytes, type === "i64" ? 8 : 4);
  return opWith(`${type}.atomic.${name}`, immediates, address.base, ...operands);
}

function updateShared(code: FunctionCode, type: WasmType, update: Update, address: Address, operands: Expr[]): Expr {
  if (update === "exchange") return atomic(type, "rmw.xchg", address, operands);
  if (update === "compareExchange") return atomic(type, "rmw.cmpxchg", address, operands);
  if (!(update in MIN_MAX_COMPARISONS)) return atomic(type, `rmw.${update}`, address, operands);

  // WebAssembly has no atomic min or max, so use a compare-and-swap loop. Most such updates change nothing;
  // skipping the swap then avoids taking the cache line exclusively.
  const old = code.newLocal(type);
  const retry = code.openLoop();
  code.set(old, atomic(type, "load", address, []));
  const desired = code.keep(updated(update, old, operands));
  code.when(op(`${type}.ne`, desired, old), () => {
    code.branchIf(op(`${type}.ne`, atomic(type, "rmw.cmpxchg", address, [old, desired]), old), retry);
  });
  code.close();
  return old;
}

/** The value that a read-modify-write operation stores. */
function updated(update: Update, old: Expr, [operand, desired]: readonly Expr[]): Expr {
  switch (update) {
    case "exchange":
      return operand;
    case "compareExchange":
      return select(op(`${old.type}.eq`, old, operand), desired, old);
    case "smin":
    case "smax":
    case "umin":
    case "umax":
      return select(op(`${old.type}.${MIN_MAX_COMPARISONS[update]}`, operand, old), operand, old);
    default:
      return op(`${old.type}.${update}`, old, operand);
  }
}
