// Lockstep under a tool. Its barriers go in before the instrumentation, whose own accesses need none.

import { removeUnreachable } from "../../ir/analysis/cfg.ts";
import { cloneFunc } from "../../ir/core/clone.ts";
import type { Func, Kernel } from "../../ir/core/module.ts";
import { keepLockstep } from "../../passes/workgroup/keep-lockstep.ts";
import { SpinLoops } from "../../passes/workgroup/spin-loops.ts";
import { flatten } from "./flatten.ts";

/** `fn` is the kernel's code with its calls inlined. Gives a copy, or `fn` itself if it does not run in lockstep. */
export function inLockstep(kernel: Kernel, fn: Func): Func {
  if (!kernel.warpSize || new SpinLoops(flatten(kernel.fn), (callee) => callee).hasWaitLoop()) return fn;
  const copy = cloneFunc(fn);
  removeUnreachable(copy);
  keepLockstep(copy, kernel.signature);
  return copy;
}
