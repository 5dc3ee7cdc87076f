// Spells atomic operations and fences. Memory that only one thread can see needs no lock.

import type { Inst } from "../../ir/core/module.ts";
import type { AtomicOperation } from "../../ir/core/ops.ts";
import { isThreadOwned } from "../patterns.ts";
import { FAULT, type FunctionWriter } from "./function-writer.ts";
import { COMPILER_BARRIER, pointerTo } from "./memory.ts";
import { OPERATORS, spellExtreme } from "./scalar.ts";

export function spellAtomic(writer: FunctionWriter, inst: Inst<"atomic">): string[] {
  const { operation, space } = inst.attr;
  const { bits, element: type } = operation === "store" ? inst.args[1].type : inst.type;
  const operands = inst.args.slice(1).map((arg) => writer.whole(arg));
  const pointer = writer.keep(`${type}_at *`, `(${type}_at *)(${pointerTo(writer, inst.args[0])})`);
  if (isThreadOwned(space)) {
    const old = writer.keep(type, `*${pointer}`);
    if (operation !== "load") writer.statement(`*${pointer} = ${updated(operation, type, old, operands)};`);
    return operation === "store" ? [] : [old];
  }
  // WebAssembly fails here too, and a lock across two cache lines would stall the whole machine.
  writer.statement(`if ((u64)${pointer} & ${bits / 8 - 1}) cleat_fail(${FAULT.misalignedAtomic});`);
  return updateShared(writer, inst, type, `(${type} *)${pointer}`, operands);
}

function updateShared(
  writer: FunctionWriter,
  { attr }: Inst<"atomic">,
  type: string,
  pointer: string,
  operands: string[],
): string[] {
  const { operation } = attr;
  const order = attr.order === "relaxed" ? "__ATOMIC_RELAXED" : "__ATOMIC_SEQ_CST";
  const exchange = (old: string, desired: string): string =>
    `__atomic_compare_exchange_n(${pointer}, &${old}, ${desired}, 0, ${order}, ${order})`;
  switch (operation) {
    case "load":
      return [`__atomic_load_n(${pointer}, ${order})`];
    case "store":
      writer.statement(`__atomic_store_n(${pointer}, ${operands[0]}, ${order});`);
      return [];
    case "exchange":
      return [`__atomic_exchange_n(${pointer}, ${operands[0]}, ${order})`];
    case "compareExchange": {
      const old = writer.keep(type, operands[0]);
      writer.statement(`${exchange(old, operands[1])};`);
      return [old];
    }
    case "smin":
    case "smax":
    case "umin":
    case "umax": {
      // A minimum or maximum usually changes nothing, and then the cache line need not be taken.
      const old = writer.keep(type, `__atomic_load_n(${pointer}, ${order})`);
      writer.statement(
        `while ((${updated(operation, type, old, operands)}) != ${old} && !${exchange(old, operands[0])}) {}`,
      );
      return [old];
    }
    default:
      return [`__atomic_fetch_${operation}(${pointer}, ${operands[0]}, ${order})`];
  }
}

/** What an atomic operation leaves in memory. */
function updated(operation: Exclude<AtomicOperation, "load">, type: string, old: string, [a, b]: string[]): string {
  switch (operation) {
    case "store":
    case "exchange":
      return a;
    case "compareExchange":
      return `${old} == ${a} ? ${b} : ${old}`;
    case "smin":
    case "smax":
    case "umin":
    case "umax":
      return spellExtreme(operation, type, a, old);
    default:
      return `${old} ${OPERATORS[operation]} ${a}`;
  }
}

export function writeFence(writer: FunctionWriter, { attr: { scope } }: Inst<"fence">): void {
  const spansThreads = scope === "device" || scope === "allDevices";
  writer.statement(spansThreads ? "__atomic_thread_fence(__ATOMIC_SEQ_CST);" : COMPILER_BARRIER);
}
