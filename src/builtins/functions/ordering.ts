// Reads `memory_order` and `memory_scope` arguments. One that is not a constant counts as the
// strongest, which is right whatever its value turns out to be.

import { integerValue, type Value } from "../../ir/core/module.ts";
import type { Ordering } from "../../ir/core/ops.ts";

const ORDERS = new Map<bigint | undefined, Ordering["order"]>([
  [0n, "relaxed"],
  [2n, "acquire"],
  [3n, "release"],
  [4n, "acqRel"],
]);

const SCOPES = new Map<bigint | undefined, Ordering["scope"]>([
  [0n, "workItem"],
  [1n, "workGroup"],
  [2n, "device"],
  [4n, "subGroup"],
]);

/** The defaults are those of the atomic functions that take no such argument. */
export function orderingOf(order: Value | undefined, scope: Value | undefined): Ordering {
  return { order: (order && ORDERS.get(integerValue(order))) ?? "seqCst", scope: scope ? scopeOf(scope) : "device" };
}

export function scopeOf(scope: Value): Ordering["scope"] {
  return SCOPES.get(integerValue(scope)) ?? "allDevices";
}
