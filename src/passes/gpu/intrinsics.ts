// Emits the GPU-specific operations, which the IR represents as `intrinsic` instructions.

import type { Builder } from "../../ir/core/builder.ts";
import type { GpuIntrinsic } from "../../ir/core/gpu-form.ts";
import type { Value } from "../../ir/core/module.ts";
import type { Type } from "../../ir/core/types.ts";

export function intrinsic(build: Builder, name: GpuIntrinsic, type: Type, ...args: Value[]): Value {
  return build.emit("intrinsic", type, args, name);
}
