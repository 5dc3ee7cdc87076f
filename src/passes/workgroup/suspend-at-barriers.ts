// Makes a kernel body a coroutine that suspends at each barrier. It serves a single work-item and a
// vectorised gang alike.
// Needs: machine form with barriers; no result.
// Gives: a body that takes its state and returns the next one. It may be irreducible.

import type { Func, Value } from "../../ir/core/module.ts";
import { inputParam, kernelBodyOf } from "../../ir/workgroup/kernel-body.ts";
import { splitCoroutine } from "./split-coroutine.ts";

export function isSuspension({ op }: Value): boolean {
  return op === "barrier" || op === "subGroupBarrier" || op === "yield";
}

export function suspendAtBarriers(fn: Func): void {
  const body = kernelBodyOf(fn);
  const suspensions = splitCoroutine({
    fn,
    frameAddress: inputParam(fn, { kind: "frame" }),
    state: inputParam(fn, { kind: "state" }),
    frame: body.layout.frame,
    rankOf: (inst) => (isSuspension(inst) ? Number(inst.op === "barrier") : undefined),
  });
  body.states = {
    lastNonBarrier: suspensions.filter(({ op }) => op !== "barrier").length,
    done: suspensions.length + 1,
  };
}
