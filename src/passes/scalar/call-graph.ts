// Interprocedural summaries, computed bottom-up over the call graph and cached. Also rejects
// recursion.

import type { Func, Value } from "../../ir/core/module.ts";
import type { Access } from "../../ir/core/ops.ts";
import { LimitError } from "../../support/limit-error.ts";

export interface Summary {
  /** It uses the work-item's ids, local memory, barriers or the like, so it must be inlined into the kernel. */
  readonly needsKernel: boolean;
  /** It reads or writes global or local memory. */
  readonly touchesSharedMemory: boolean;
  /** Its instruction count if every call were inlined and nothing folded. */
  readonly totalSize: number;
  /** The length of its longest chain of calls. */
  readonly callDepth: number;
}

const summaries = new WeakMap<Func, Summary>();

/** Summarises a function together with all that it calls. Uses an explicit stack, since calls may nest deeply. */
export function summarise(root: Func): Summary {
  const path = [{ fn: root, callees: summaries.has(root) ? [] : calleesOf(root) }];
  const onPath = new Set([root]);
  for (;;) {
    const { fn, callees } = path[path.length - 1];
    const next = callees.pop();
    if (next) {
      if (summaries.has(next)) continue;
      if (onPath.has(next)) throw new LimitError(`'${next.name}' calls itself, and OpenCL C has no recursion`);
      onPath.add(next);
      path.push({ fn: next, callees: calleesOf(next) });
      continue;
    }
    const summary = summaries.get(fn) ?? summariseBody(fn);
    summaries.set(fn, summary);
    onPath.delete(fn);
    path.pop();
    if (path.length === 0) return summary;
  }
}

export function calleesOf(fn: Func): Func[] {
  const callees: Func[] = [];
  for (const block of fn.blocks) {
    for (const inst of block.insts) if (inst.op === "call") callees.push(inst.attr);
  }
  return callees;
}

function summariseBody(fn: Func): Summary {
  let needsKernel = false;
  let touchesSharedMemory = false;
  let totalSize = 0;
  let callDepth = 0;
  for (const block of fn.blocks) {
    totalSize += block.insts.length + 1;
    for (const inst of block.insts) {
      const callee = inst.op === "call" ? summaries.get(inst.attr) : undefined;
      needsKernel ||= callee ? callee.needsKernel : dependsOnGroup(inst);
      touchesSharedMemory ||= callee ? callee.touchesSharedMemory : isSharedAccess(inst);
      totalSize += callee?.totalSize ?? 0;
      if (callee) callDepth = Math.max(callDepth, callee.callDepth + 1);
    }
  }
  return { needsKernel, touchesSharedMemory, totalSize, callDepth };
}

function isSharedAccess(inst: Value): boolean {
  const isShared = ({ space }: Access): boolean => space !== "private" && space !== "constant";
  switch (inst.op) {
    case "load":
    case "store":
      return isShared(inst.attr);
    case "copy":
      return isShared(inst.attr.to) || isShared(inst.attr.from);
    case "clear":
      return isShared(inst.attr.to);
    default:
      return inst.op === "atomic" || inst.op === "fence";
  }
}

function dependsOnGroup(inst: Value): boolean {
  switch (inst.op) {
    case "workItem":
    case "printfBuffer":
    case "barrier":
    case "subGroupBarrier":
    case "subGroupShuffle":
    case "subGroupBallot":
    case "inSpace":
      return true;
    case "address":
      return inst.attr.space === "local";
    default:
      return false;
  }
}
