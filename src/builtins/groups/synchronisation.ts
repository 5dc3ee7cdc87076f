// Barriers and fences.

import type { Builder } from "../../ir/core/builder.ts";
import { integerValue, type Value } from "../../ir/core/module.ts";
import type { Ordering } from "../../ir/core/ops.ts";
import { VOID } from "../../ir/core/types.ts";
import { orderingOf, scopeOf } from "../functions/ordering.ts";
import { built } from "../lowering.ts";
import { defineBuiltins, type Lowering, type Row } from "../table.ts";

/** A barrier orders memory among the work-items that reach it. A wider scope adds fences around it. */
function barrier(op: "barrier" | "subGroupBarrier", covered: readonly Ordering["scope"][]): Lowering {
  return built((build, [flags, scopeArgument]) => {
    const scope = scopeArgument ? scopeOf(scopeArgument) : "workItem";
    const isWider = !covered.includes(scope);
    if (isWider) emitFence(build, flags, { order: "release", scope });
    build.emit(op, VOID, [flags], undefined);
    if (isWider) emitFence(build, flags, { order: "acquire", scope });
    return undefined;
  });
}

const CLK_LOCAL_MEM_FENCE = 1n;

/** No other group can see local memory, so a fence on that alone has at most work-group scope. */
function emitFence(build: Builder, flags: Value, { order, scope }: Ordering): Value {
  const isLocal = (integerValue(flags) ?? Number.POSITIVE_INFINITY) <= CLK_LOCAL_MEM_FENCE;
  const isWide = scope === "device" || scope === "allDevices";
  return build.emit("fence", VOID, [], { order, scope: isLocal && isWide ? "workGroup" : scope });
}

/** The `mem_fence` functions take no scope, and programs from before OpenCL 2.0 rely on them between groups. */
function legacyFence(order: Ordering["order"]): Row {
  return {
    forms: ["void(uint)"],
    lower: built((build, [flags]) => emitFence(build, flags, { order, scope: "device" })),
  };
}

const workGroupBarrier = barrier("barrier", ["workItem", "subGroup", "workGroup"]);

export const synchronisationBuiltins = defineBuiltins({
  barrier: { forms: ["void(uint)"], lower: workGroupBarrier },
  work_group_barrier: { forms: ["void(uint)", "void(uint, int)"], since: 200, lower: workGroupBarrier },
  sub_group_barrier: {
    forms: ["void(uint)", "void(uint, int)"],
    lower: barrier("subGroupBarrier", ["workItem", "subGroup"]),
  },
  mem_fence: legacyFence("acqRel"),
  read_mem_fence: legacyFence("acquire"),
  write_mem_fence: legacyFence("release"),
  atomic_work_item_fence: {
    forms: ["void(uint, int, int)"],
    since: 200,
    lower: built((build, [flags, order, scope]) => emitFence(build, flags, orderingOf(order, scope))),
  },
});
