// Samplers, which reach a kernel as the same bits that a `sampler_t` constant has.

import * as CL from "../constants.ts";
import type { LaunchArgument } from "../device.ts";
import type { Context } from "./context.ts";
import { Resource } from "./resource.ts";

export interface SamplerState {
  readonly normalizedCoords: boolean;
  /** A CL_ADDRESS_* code. */
  readonly addressingMode: number;
  /** A CL_FILTER_* code. */
  readonly filterMode: number;
  /** As the host program gave them, for queries. */
  readonly properties?: readonly bigint[];
}

export class Sampler extends Resource {
  readonly context: Context;
  readonly state: SamplerState;
  readonly argument: LaunchArgument;

  constructor(context: Context, state: SamplerState) {
    super();
    this.context = context.retain();
    this.state = state;
    // The CL_ADDRESS_* codes and the CLK_ADDRESS_* bits are in the same order.
    const addressing = 2 * (state.addressingMode - CL.ADDRESS_NONE);
    const filter = state.filterMode === CL.FILTER_LINEAR ? 0x20 : 0x10;
    this.argument = { kind: "sampler", bits: Number(state.normalizedCoords) | addressing | filter };
  }

  protected destroy(): void {
    this.context.release();
  }
}
