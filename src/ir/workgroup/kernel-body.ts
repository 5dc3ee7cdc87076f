// A kernel body is the function that one gang of work-items runs. It starts as the kernel, and learns about its
// surroundings only through its parameters, which the scheduler's loops (or a GPU's special registers) later supply.
// This attribute of the function holds what the passes in between know about it.

import { defined } from "../../support/assert.ts";
import { addParam, type Func, type Value } from "../core/module.ts";
import { I32, type Type } from "../core/types.ts";
import type { ScratchLayout } from "./scratch-layout.ts";
import type { Tiling } from "./tiling.ts";

export type Input =
  | { readonly kind: "launchBlock"; readonly type: Type }
  | { readonly kind: "launchField"; readonly offsetBytes: number; readonly type: Type }
  /** The thread's scratch memory, and the gang's frame in it. */
  | { readonly kind: "scratch" | "frame" }
  /** The work-item's number in its gang. */
  | { readonly kind: "lane" }
  /** The local id, but counted across all the groups that a gang may span. A linear tiling has only dimension 0. */
  | { readonly kind: "position"; readonly dimension: number }
  /** The id of the first group that the gang spans. */
  | { readonly kind: "groupId"; readonly dimension: number; readonly type: Type }
  /** Where to resume; see suspend-at-barriers.ts. */
  | { readonly kind: "state" };

/** State 0 is the start. Then come the sub-group barriers or yields, in program order; then the barriers; then `done`. */
export interface States {
  readonly lastNonBarrier: number;
  readonly done: number;
}

export interface KernelBody {
  readonly tiling: Tiling;
  readonly layout: ScratchLayout;
  /** What the function's last parameters carry. The kernel's own parameters come before those, until `bindLaunch` removes them. */
  readonly inputs: Input[];
  /** Set by `lowerSubGroups`: where in its frame a work-item leaves the operand of a sub-group operation. */
  operandOffset?: number;
  /** Set by `suspendAtBarriers`. */
  states?: States;
}

export function kernelBodyOf(fn: Func): KernelBody {
  return defined(fn.kernelBody, `the kernel body's attribute on ${fn.name}`);
}

/** The parameter that carries an input. It is added on first use. */
export function inputParam(fn: Func, input: Input): Value {
  const { inputs, layout } = kernelBodyOf(fn);
  const fields = Object.entries(input);
  const index = inputs.findIndex((other) => fields.every(([name, value]) => other[name as keyof Input] === value));
  if (index >= 0) return defined(fn.blocks[0].params.at(index - inputs.length));
  const type =
    "type" in input ? input.type : input.kind === "scratch" || input.kind === "frame" ? layout.addressType : I32;
  inputs.push(input);
  fn.paramTypes.push(type);
  return addParam(fn.blocks[0], type);
}
