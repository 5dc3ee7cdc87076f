// What the inliner needs to know of a function and all that it calls, before looking at a call.

import type { Func, Value } from "../../ir/module.ts";

/** A kernel that cannot be compiled within one of the stated limits. */
export class LimitError extends Error {
  override readonly name = "LimitError";
}

export interface Summary {
  /** It depends on the work-item or its group, which only the kernel's own body can reach. */
  readonly needsKernel: boolean;
  /** Its instructions, with everything inlined and nothing folded. */
  readonly totalSize: number;
}

const summaries = new WeakMap<Func, Summary>();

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
  let totalSize = 0;
  for (const block of fn.blocks) {
    totalSize += block.insts.length + 1;
    for (const inst of block.insts) {
      const callee = inst.op === "call" ? summaries.get(inst.attr) : undefined;
      needsKernel ||= callee ? callee.needsKernel : dependsOnGroup(inst);
      totalSize += callee?.totalSize ?? 0;
    }
  }
  return { needsKernel, totalSize };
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
