// What the front end supports, for the device's queries. It does not check a module against these lists.

import type { Capability } from "../../builtins/features.ts";

export const SPIRV_VERSIONS: readonly Capability[] = [0, 1, 2, 3, 4].map((minor) => ({
  name: "SPIR-V",
  version: [1, minor, 0],
}));

export const SPIRV_INSTRUCTION_SETS: readonly string[] = ["OpenCL.std", "OpenCL.DebugInfo.100"];

export const SPIRV_EXTENSIONS: readonly string[] = [
  "SPV_EXT_shader_atomic_float_add",
  "SPV_EXT_shader_atomic_float_min_max",
  "SPV_KHR_bit_instructions",
  "SPV_KHR_expect_assume",
  "SPV_KHR_integer_dot_product",
  "SPV_KHR_linkonce_odr",
  "SPV_KHR_no_integer_wrap_decoration",
  "SPV_KHR_non_semantic_info",
  "SPV_KHR_subgroup_rotate",
  "SPV_KHR_uniform_group_instructions",
];

export const SPIRV_CAPABILITIES: Readonly<Record<string, number>> = {
  Addresses: 4,
  Linkage: 5,
  Kernel: 6,
  Vector16: 7,
  Float16Buffer: 8,
  Float16: 9,
  Float64: 10,
  Int64: 11,
  Int64Atomics: 12,
  ImageBasic: 13,
  ImageReadWrite: 14,
  Groups: 18,
  LiteralSampler: 20,
  Int16: 22,
  GenericPointer: 38,
  Int8: 39,
  Sampled1D: 43,
  Image1D: 44,
  SampledBuffer: 46,
  ImageBuffer: 47,
  SubgroupDispatch: 58,
  GroupNonUniform: 61,
  GroupNonUniformVote: 62,
  GroupNonUniformArithmetic: 63,
  GroupNonUniformBallot: 64,
  GroupNonUniformShuffle: 65,
  GroupNonUniformShuffleRelative: 66,
  GroupNonUniformClustered: 67,
  AtomicFloat32MinMaxEXT: 5612,
  AtomicFloat64MinMaxEXT: 5613,
  ExpectAssumeKHR: 5629,
  DotProductInput4x8Bit: 6017,
  DotProductInput4x8BitPacked: 6018,
  DotProduct: 6019,
  BitInstructions: 6025,
  GroupNonUniformRotateKHR: 6026,
  AtomicFloat32AddEXT: 6033,
  AtomicFloat64AddEXT: 6034,
  GroupUniformArithmeticKHR: 6400,
};
