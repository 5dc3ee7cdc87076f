// The built-in variables, as calls of OpenCL C's work-item functions.

import { constant, type Value } from "../../../ir/core/module.ts";
import { I32 } from "../../../ir/core/types.ts";
import type { FunctionTranslator } from "../function.ts";
import { unsupported } from "../read/errors.ts";
import { namesByNumber } from "../read/opcodes.ts";
import type { NumberType } from "../types.ts";
import { asInt, callBuiltin } from "./call-builtin.ts";

/** By BuiltIn. */
const PER_DIMENSION = namesByNumber([
  [24, "get_num_groups get_local_size get_group_id get_local_id get_global_id"],
  [31, "get_global_size get_enqueued_local_size get_global_offset"],
]);
const WHOLE = namesByNumber([
  [29, "get_local_linear_id get_work_dim"],
  [34, "get_global_linear_id"],
  [36, "get_sub_group_size get_max_sub_group_size get_num_sub_groups get_enqueued_num_sub_groups"],
  [40, "get_sub_group_id get_sub_group_local_id"],
  [4416, "get_sub_group_eq_mask get_sub_group_ge_mask get_sub_group_gt_mask get_sub_group_le_mask"],
  [4420, "get_sub_group_lt_mask"],
]);

export function readBuiltInVariable(fx: FunctionTranslator, builtIn: number, type: NumberType): Value {
  const { build } = fx;
  const perDimension = PER_DIMENSION.get(builtIn);
  const value = perDimension
    ? build.vector(
        Array.from({ length: type.lanes }, (_, axis) => callBuiltin(fx, perDimension, [asInt(constant(I32, axis))])),
      )
    : callBuiltin(fx, WHOLE.get(builtIn) ?? unsupported(`built-in variable ${builtIn}`), []);
  return build.resize(value, type.ir, false);
}
