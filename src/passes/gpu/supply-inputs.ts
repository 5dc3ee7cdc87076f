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

/** Returns the values that are known to be 16-byte aligned: the addresses of buffers and of local memory. */
export function supplyInputs(fn: Func, signature: KernelSignature): Set<Value> {
  const entry = fn.blocks[0];
  const { insts } = entry;
  entry.insts = [];
  const build = new Builder(fn, entry);
  const { offsets } = layOutArguments(signature);
  const alignedFields = new Set(offsets.filter((_, i) => ["buffer", "local"].includes(signature.params[i].kind)));
  const aligned = new Set<Value>();
  for (const [i, input] of kernelBodyOf(fn).inputs.entries()) {
    const value = supply(input, build);
    entry.params[i].forward = value;
    if (input.kind === "scratch" || (input.kind === "launchField" && alignedFields.has(input.offsetBytes)))
      aligned.add(value);
  }
  entry.insts = [...entry.insts, ...insts];
  entry.params = [];
  fn.paramTypes = [];
  fn.kernelBody = undefined;
  applyForwarding(fn);
  return aligned;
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
