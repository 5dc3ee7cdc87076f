// Makes a kernel body a coroutine that suspends at each barrier. It serves a single work-item and a
// vectorised gang alike.
// Needs: machine form with barriers; no result.
// Gives: a body that takes its state and returns the next one. It may be irreducible.

import type { Value } from "../../ir/core/module.ts";
import type { KernelBody } from "./kernel-body.ts";
import type { Area } from "./scratch-layout.ts";
import { splitCoroutine } from "./split-coroutine.ts";

/** State 0 is the start. Then come the sub-group waits or yields, earliest first; then the barriers; then `done`. */
export interface States {
  readonly lastNonBarrier: number;
  readonly done: number;
}

export function suspendAtBarriers(body: KernelBody, frame: Area): States {
  const points = splitCoroutine({
    fn: body.fn,
    frameAddress: body.input({ kind: "frame" }),
    state: body.input({ kind: "state" }),
    frame,
    rankOf: (inst) => (isSuspension(inst) ? Number(inst.op === "barrier") : undefined),
  });
  return { lastNonBarrier: points.filter(({ op }) => op !== "barrier").length, done: points.length + 1 };
}

export function isSuspension({ op }: Value): boolean {
  return op === "barrier" || op === "subGroupBarrier" || op === "yield";
}
