// The extensions and optional features that Cleat has. The preprocessor defines a macro for each,
// and the device's queries list them, so the two cannot disagree.

import { combinations } from "./table.ts";

export interface Capability {
  readonly name: string;
  /** Major, minor and patch, as in a `cl_name_version`. */
  readonly version: readonly [number, number, number];
  /** A program binary of format 1 does not see its macro. */
  readonly isRecent?: boolean;
}

function atVersion(version: Capability["version"], names: readonly string[]): Capability[] {
  return names.map((name) => ({ name, version }));
}

function recent(version: Capability["version"], names: readonly string[]): Capability[] {
  return names.map((name) => ({ name, version, isRecent: true }));
}

/** For CL_DEVICE_EXTENSIONS. Each is also a macro, in every version of the language. */
export const EXTENSIONS: readonly Capability[] = atVersion(
  [1, 0, 0],
  [
    "cl_khr_byte_addressable_store",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_3d_image_writes",
    "cl_khr_depth_images",
    "cl_khr_image2d_from_buffer",
    "cl_khr_subgroup_ballot",
    "cl_khr_subgroup_non_uniform_vote",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
  ],
).concat(
  recent(
    [1, 0, 0],
    [
      "cl_ext_float_atomics",
      "cl_intel_required_subgroup_size",
      "cl_khr_device_uuid",
      "cl_khr_expect_assume",
      "cl_khr_extended_bit_ops",
      "cl_khr_il_program",
      "cl_khr_spirv_linkonce_odr",
      "cl_khr_spirv_no_integer_wrap_decoration",
      "cl_khr_spirv_queries",
      "cl_khr_subgroup_clustered_reduce",
      "cl_khr_subgroup_extended_types",
      "cl_khr_subgroup_non_uniform_arithmetic",
      "cl_khr_subgroup_rotate",
      "cl_khr_suggested_local_work_size",
    ],
  ),
  recent([0, 9, 8], ["cl_khr_command_buffer"]),
  recent([1, 2, 0], ["cl_intel_unified_shared_memory"]),
  recent([2, 0, 0], ["cl_khr_integer_dot_product"]),
);

/** For CL_DEVICE_OPENCL_C_FEATURES. Each is also a macro, from OpenCL C 2.0 on. */
export const FEATURES: readonly Capability[] = atVersion(
  [3, 0, 0],
  [
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_fp16",
    "__opencl_c_fp64",
    "__opencl_c_generic_address_space",
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
  ],
).concat(
  recent(
    [3, 0, 0],
    [
      "__opencl_c_integer_dot_product_input_4x8bit",
      "__opencl_c_integer_dot_product_input_4x8bit_packed",
      ...combinations(["__opencl_c_ext_"], ["fp32", "fp64"], ["_global", "_local"], ["_atomic_add", "_atomic_min_max"]),
    ],
  ),
);

/** For CL_DEVICE_OPENCL_C_ALL_VERSIONS. `-cl-std=CL2.0` is accepted, but not listed: that promises pipes and blocks. */
export const LANGUAGE_VERSIONS: readonly Capability[] = [
  { name: "OpenCL C", version: [1, 0, 0] },
  { name: "OpenCL C", version: [1, 1, 0] },
  { name: "OpenCL C", version: [1, 2, 0] },
  { name: "OpenCL C", version: [3, 0, 0] },
  { name: "OpenCL C", version: [3, 1, 0] },
];
