// The GPU's own operations, which the IR carries as `intrinsic`s.

import type { Builder } from "../../ir/builder.ts";
import type { GpuIntrinsic } from "../../ir/gpu-form.ts";
import type { Value } from "../../ir/module.ts";
import type { Type } from "../../ir/types.ts";

export function intrinsic(build: Builder, name: GpuIntrinsic, type: Type, ...args: Value[]): Value {
  return build.emit("intrinsic", type, args, name);
}
