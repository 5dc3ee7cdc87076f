// Decides which loads are safe to execute speculatively.

import type { Value } from "../../ir/core/module.ts";
import { sizeBytes } from "../../ir/core/types.ts";
import { splitOffset } from "../scalar/fold/memory-rules.ts";

/** Whether a load cannot fault, because it reads at a constant offset within the bounds of a variable. */
export function isSafeToLoad(inst: Value): boolean {
  if (inst.op !== "load" || inst.attr.volatile) return false;
  const { base, offsetBytes } = splitOffset(inst.args[0]);
  if (base.op === "address") return offsetBytes >= 0 && offsetBytes + sizeBytes(inst.type) <= base.attr.sizeBytes;
  return false;
}
