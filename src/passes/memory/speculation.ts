// Which loads may run where the program would not have run them.

import type { Value } from "../../ir/core/module.ts";
import { sizeBytes } from "../../ir/core/types.ts";
import { splitOffset } from "../scalar/fold/memory-rules.ts";

/** Whether a load reads within a variable. */
export function isSafeToLoad(inst: Value): boolean {
  if (inst.op !== "load" || inst.attr.volatile) return false;
  const { base, offsetBytes } = splitOffset(inst.args[0]);
  if (base.op === "address") return offsetBytes >= 0 && offsetBytes + sizeBytes(inst.type) <= base.attr.sizeBytes;
  return false;
}
