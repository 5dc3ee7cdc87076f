// The routine is the function that one gang runs. It starts as the kernel, and learns everything
// about its surroundings through parameters, which the entry function supplies.

import { addParam, type Func, type Value } from "../../ir/core/module.ts";
import { I32, type Type } from "../../ir/core/types.ts";

export type Input =
  | { readonly kind: "launchBlock"; readonly type: Type }
  | { readonly kind: "launchField"; readonly offsetBytes: number; readonly type: Type }
  /** The thread's scratch memory, and the gang's frame in it. */
  | { readonly kind: "scratch" | "frame" }
  /** The work-item's number in its gang. */
  | { readonly kind: "lane" }
  /** Within the run of groups: in a box tiling, by dimension; in a linear one, as one number. */
  | { readonly kind: "position"; readonly dimension: number }
  /** Of the run's first group. */
  | { readonly kind: "groupId"; readonly dimension: number; readonly type: Type }
  /** Where to resume; see suspend-at-barriers.ts. */
  | { readonly kind: "state" };

export class KernelBody {
  readonly fn: Func;
  /** One for each parameter, after those of the kernel itself, which `bindLaunch` removes. */
  readonly inputs: Input[] = [];
  /** Of an address in scratch memory. */
  readonly scratchType: Type;
  private readonly positions = new Map<string, number>();

  constructor(kernel: Func, scratchType = I32) {
    this.scratchType = scratchType;
    this.fn = kernel;
  }

  /** The parameter that carries an input, which is added on first use. */
  input(input: Input): Value {
    const key = JSON.stringify(input);
    let position = this.positions.get(key);
    if (position === undefined) {
      position = this.inputs.push(input) - 1;
      this.positions.set(key, position);
      const type =
        "type" in input ? input.type : input.kind === "scratch" || input.kind === "frame" ? this.scratchType : I32;
      this.fn.paramTypes.push(type);
      addParam(this.fn.blocks[0], type);
    }
    const { params } = this.fn.blocks[0];
    return params[params.length - this.inputs.length + position];
  }
}
