// Compares launches, so that one can reuse another's plan.

import type { Triple } from "../../ir/core/kernel.ts";
import type { Launch, LaunchArgument, MemoryRange } from "../../runtime/device.ts";

/** Whether two launches of a kernel differ only in their scalar arguments. */
export function areAlike(a: Launch, b: Launch): boolean {
  if (a.workDim !== b.workDim || a.reachesSharedMemory !== b.reachesSharedMemory) return false;
  if (a.isSharedMemorySmall !== b.isSharedMemorySmall) return false;
  if (!isSameTriple(a.globalSize, b.globalSize) || !isSameTriple(a.localSize, b.localSize)) return false;
  if (a.globalOffset !== b.globalOffset && !isSameTriple(a.globalOffset, b.globalOffset)) return false;
  for (let index = 0; index < a.args.length; index++) {
    if (a.args[index] !== b.args[index] && !areAlikeArguments(a.args[index], b.args[index])) return false;
  }
  return true;
}

export function isSameTriple<T extends Triple | Launch["globalOffset"]>(a: T, b: T): boolean {
  return a[0] === b[0] && a[1] === b[1] && a[2] === b[2];
}

function areAlikeArguments(a: LaunchArgument, b: LaunchArgument): boolean {
  switch (a.kind) {
    case "value":
      return true;
    case "buffer":
      return b.kind === "buffer" && a.address === b.address && isSameMemory(a.memory, b.memory);
    case "image":
      return b.kind === "image" && a.layout === b.layout && isSameMemory(a.memory, b.memory);
    case "local":
      return b.kind === "local" && a.sizeBytes === b.sizeBytes;
    case "sampler":
      return b.kind === "sampler" && a.bits === b.bits;
  }
}

function isSameMemory(a: MemoryRange | undefined, b: MemoryRange | undefined): boolean {
  return a?.allocation === b?.allocation && a?.offsetBytes === b?.offsetBytes && a?.sizeBytes === b?.sizeBytes;
}
