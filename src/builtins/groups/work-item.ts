// Where a work-item is in its launch, its work-group and its sub-group.

import { constant, integerValue, type Value } from "../../ir/core/module.ts";
import type { WorkItemQuery } from "../../ir/core/ops.ts";
import { I32, I64 } from "../../ir/core/types.ts";
import { built } from "../lowering.ts";
import { defineBuiltins, type Row } from "../table.ts";

const DIMENSIONS = [0, 1, 2];

/**
 * A launch supplies defaults for its unused dimensions, so `beyond` is the result only for a dimension of 3 or more.
 */
function perDimension(query: WorkItemQuery, beyond: number, since?: number): Row {
  const lower = built((build, [dimension]) => {
    const inDimension = (index: number): Value => build.emit("workItem", I64, [], { query, dimension: index });
    const known = integerValue(dimension);
    if (known !== undefined) {
      return DIMENSIONS.includes(Number(known)) ? inDimension(Number(known)) : constant(I64, beyond);
    }
    return DIMENSIONS.reduce(
      (otherwise, index) => build.select(build.op("eq", dimension, index), inDimension(index), otherwise),
      constant(I64, beyond),
    );
  });
  return { forms: ["ulong(uint)"], since, lower };
}

function ofLaunch(query: WorkItemQuery): Row {
  const lower = built((build) => build.convert("trunc", build.emit("workItem", I64, [], { query, dimension: 0 }), I32));
  return { forms: ["uint()"], lower };
}

function derived(result: string, since?: number): Row {
  return { forms: [`${result}()`], since, lower: (call) => call.library(`__${call.name}`, []) };
}

export const workItemBuiltins = defineBuiltins({
  get_work_dim: ofLaunch("workDim"),
  get_global_id: perDimension("globalId", 0),
  get_local_id: perDimension("localId", 0),
  get_group_id: perDimension("groupId", 0),
  get_global_size: perDimension("globalSize", 1),
  get_local_size: perDimension("localSize", 1),
  get_num_groups: perDimension("groupCount", 1),
  get_global_offset: perDimension("globalOffset", 0, 110),
  get_enqueued_local_size: perDimension("enqueuedLocalSize", 1, 200),
  get_global_linear_id: derived("ulong", 200),
  get_local_linear_id: derived("ulong", 200),

  get_max_sub_group_size: ofLaunch("maxSubGroupSize"),
  get_sub_group_size: derived("uint"),
  get_num_sub_groups: derived("uint"),
  get_enqueued_num_sub_groups: derived("uint"),
  get_sub_group_id: derived("uint"),
  get_sub_group_local_id: derived("uint"),
});
