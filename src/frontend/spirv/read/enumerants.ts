// The enumerants that more than one part of the front end reads, with the specification's names.

export const DECORATION = {
  SpecId: 1,
  CPacked: 10,
  BuiltIn: 11,
  Restrict: 19,
  Volatile: 21,
  SaturatedConversion: 28,
  FuncParamAttr: 38,
  FPRoundingMode: 39,
  FPFastMathMode: 40,
  LinkageAttributes: 41,
  NoContraction: 42,
  Alignment: 44,
  NoSignedWrap: 4469,
  /** As SPV_INTEL_global_variable_decorations numbers it, which is the one that DPC++ uses. */
  EarlierHostAccessINTEL: 6147,
  HostAccessINTEL: 6188,
} as const;

export const PARAMETER_ATTRIBUTE = { Zext: 0, ByVal: 2, NoAlias: 4, NoWrite: 6 } as const;

export const FUNCTION_CONTROL = { Inline: 1, OptNone: 0x10000 } as const;

export const SCOPE = { CrossDevice: 0, Device: 1, Workgroup: 2, Subgroup: 3, Invocation: 4 } as const;

/** By FPRoundingMode, as the suffixes of OpenCL C. */
export const ROUNDING_SUFFIXES: readonly string[] = ["_rte", "_rtz", "_rtp", "_rtn"];

export const MEMORY_SEMANTICS = {
  Acquire: 0x2,
  Release: 0x4,
  AcquireRelease: 0x8,
  SequentiallyConsistent: 0x10,
  WorkgroupMemory: 0x100,
  CrossWorkgroupMemory: 0x200,
  ImageMemory: 0x800,
} as const;
