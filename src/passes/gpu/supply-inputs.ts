// Turns a kernel body into a GPU entry point, by replacing each of its parameters with a read of a
// special register or of the launch block.

import { Builder } from "../../ir/core/builder.ts";
import type { KernelSignature } from "../../ir/core/kernel.ts";
import { LAUNCH, layOutArguments } from "../../ir/core/launch-block.ts";
import { constant, type Func, type Value } from "../../ir/core/module.ts";
import { applyForwarding } from "../../ir/core/rewrite.ts";
import { I32, I64, type Type } from "../../ir/core/types.ts";
import { type Input, kernelBodyOf } from "../../ir/workgroup/kernel-body.ts";
import { unreachable } from "../../support/assert.ts";
import { intrinsic } from "./intrinsics.ts";

const AXES = ["x", "y", "z"] as const;

/** The inputs that are multiples of 16: the addresses of local memory and, if `buffersAreAligned`, of buffers. */
export function findAlignedInputs(fn: Func, signature: KernelSignature, buffersAreAligned: boolean): Set<Value> {
  const { offsets } = layOutArguments(signature);
  const kinds = buffersAreAligned ? ["buffer", "local"] : ["local"];
  const fields = new Set(offsets.filter((_, i) => kinds.includes(signature.params[i].kind)));
  const isAligned = (input: Input): boolean =>
    input.kind === "scratch" || (input.kind === "launchField" && fields.has(input.offsetBytes));
  const { inputs } = kernelBodyOf(fn);
  return new Set(fn.blocks[0].params.filter((_, i) => isAligned(inputs[i])));
}

export function supplyInputs(fn: Func): void {
  const entry = fn.blocks[0];
  const { insts } = entry;
  entry.insts = [];
  const build = new Builder(fn, entry);
  for (const [i, input] of kernelBodyOf(fn).inputs.entries()) entry.params[i].forward = supply(input, build);
  entry.insts = [...entry.insts, ...insts];
  entry.params = [];
  fn.paramTypes = [];
  fn.kernelBody = undefined;
  applyForwarding(fn);
}

function supply(input: Input, build: Builder): Value {
  const field = (offsetBytes: number, type: Type): Value =>
    intrinsic(build, "launchField", type, constant(I32, offsetBytes));
  switch (input.kind) {
    case "launchBlock":
      return intrinsic(build, "launchBlock", I64);
    case "launchField":
      return field(input.offsetBytes, input.type);
    case "scratch":
      return intrinsic(build, "localBase", I32);
    case "frame":
      return intrinsic(build, "privateBase", I32);
    case "position":
      return intrinsic(build, `thread.${AXES[input.dimension]}`, I32);
    case "groupId": {
      const inGrid = build.convert("zext", intrinsic(build, `block.${AXES[input.dimension]}`, I32), input.type);
      return build.op("add", inGrid, field(LAUNCH.firstGroup + 8 * input.dimension, input.type));
    }
    case "lane":
    case "state":
      return constant(I32, 0);
    default:
      return unreachable(input);
  }
}
