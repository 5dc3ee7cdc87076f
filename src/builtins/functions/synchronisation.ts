// Barriers and fences.

import type { Ordering } from "../../ir/core/ops.ts";
import { VOID } from "../../ir/core/types.ts";
import { built } from "../lowering.ts";
import { defineBuiltins, type Lowering, type Row } from "../table.ts";
import { orderingOf, scopeOf } from "./ordering.ts";

/** A barrier orders memory among those who meet at it. A wider scope takes fences around it. */
function barrier(op: "barrier" | "subGroupBarrier", covered: readonly Ordering["scope"][]): Lowering {
  return built((build, [flags, scopeArgument]) => {
    const scope = scopeArgument ? scopeOf(scopeArgument) : "workItem";
    const isWider = !covered.includes(scope);
    if (isWider) build.emit("fence", VOID, [], { order: "release", scope });
    build.emit(op, VOID, [flags], undefined);
    if (isWider) build.emit("fence", VOID, [], { order: "acquire", scope });
    return undefined;
  });
}

function legacyFence(order: Ordering["order"]): Row {
  return {
    forms: ["void(uint)"],
    lower: built((build) => build.emit("fence", VOID, [], { order, scope: "workGroup" })),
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
    lower: built((build, [, order, scope]) => build.emit("fence", VOID, [], orderingOf(order, scope))),
  },
});
