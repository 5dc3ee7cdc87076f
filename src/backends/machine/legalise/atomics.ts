// Expansions of atomic operations.

import type { Builder } from "../../../ir/core/builder.ts";
import { constant, type Inst, type Value } from "../../../ir/core/module.ts";
import type { AtomicOperation } from "../../../ir/core/ops.ts";
import { I32, I64, isThreadOwned } from "../../../ir/core/types.ts";
import { EXPANDED } from "./expand.ts";

/** In the first page, which is never mapped. A fault there tells the thread pool of a misaligned atomic. */
export const MISALIGNED_ATOMIC_ADDRESS = 0xead;

/** Leaves only the operations in `supported`, on aligned addresses that other threads may see. */
export function expandAtomic(
  inst: Inst<"atomic">,
  build: Builder,
  supported: ReadonlySet<AtomicOperation>,
): Value | undefined {
  if (isThreadOwned(inst.attr.space)) return asPlainAccesses(inst, build);
  if (!supported.has(inst.attr.operation)) return asCompareExchangeLoop(inst, build);
  faultIfMisaligned(inst, build);
  return undefined;
}

/** For memory that only one thread can see. */
function asPlainAccesses({ type, attr, args: [address, ...operands] }: Inst<"atomic">, build: Builder): Value {
  const access = { space: attr.space, alignBytes: 1 };
  if (attr.operation === "store") {
    build.store(address, operands[0], access);
    return EXPANDED;
  }
  const old = build.load(type, address, access);
  if (attr.operation !== "load") build.store(address, updated(attr.operation, old, operands, build), access);
  return old;
}

/** An update that would change nothing, as most minima and maxima do, leaves the cache line shared. */
function asCompareExchangeLoop({ type, attr, args: [address, ...operands] }: Inst<"atomic">, build: Builder): Value {
  const [loop, attempt, done] = [build.newBlock([type]), build.newBlock(), build.newBlock()];
  build.jump(loop, [build.emit("atomic", type, [address], { ...attr, operation: "load" })]);
  build.block = loop;
  const [old] = loop.params;
  const desired = updated(attr.operation, old, operands, build);
  if (attr.order === "relaxed") build.branch(build.op("ne", desired, old), attempt, done);
  else build.jump(attempt);
  build.block = attempt;
  const found = build.emit("atomic", type, [address, old, desired], { ...attr, operation: "compareExchange" });
  build.branch(build.op("ne", found, old), { to: loop, args: [found] }, done);
  build.block = done;
  return old;
}

/** A locked access across two cache lines would stall the whole machine, so it becomes a store that faults. */
function faultIfMisaligned({ type, attr, args: [address, operand] }: Inst<"atomic">, build: Builder): void {
  const sizeBytes = (operand?.type ?? type).bits / 8;
  const [fault, aligned] = [build.newBlock(), build.newBlock()];
  build.branch(build.op("eq", build.op("and", address, sizeBytes - 1), 0), aligned, fault);
  build.block = fault;
  build.store(constant(I64, MISALIGNED_ATOMIC_ADDRESS), constant(I32, 0), {
    space: attr.space,
    alignBytes: 1,
    volatile: true,
  });
  build.block = aligned;
}

function updated(operation: AtomicOperation, old: Value, [first, second]: readonly Value[], build: Builder): Value {
  switch (operation) {
    case "load":
      return old;
    case "store":
    case "exchange":
      return first;
    case "compareExchange":
      return build.select(build.op("eq", old, first), second, old);
    default:
      return build.op(operation, old, first);
  }
}
