// Descriptions of the CPUs that kernels are compiled for. Passes ask these, and assume nothing else of a processor.

import type { AddressModel } from "../ir/core/types.ts";

export type { AddressModel };

/** The 32-bit lanes in one hardware vector. */
type Lanes = 4 | 8 | 16;

export interface CpuTarget {
  readonly name: string;
  /** The lanes of the widest vector. */
  readonly lanes: Lanes;
  /** The lanes of the narrower vector that a kernel uses when it cannot fill the widest. Equal to `lanes` if there is none. */
  readonly minLanes: Lanes;
  readonly vectorRegisters: number;
  readonly hasMaskedStore: boolean;
  /** Whether that costs no more than a plain store. AVX2's is many times slower on AMD's processors. */
  readonly hasFastMaskedStore: boolean;
  /** Whether it has masked loads, and the operation `permute`. It must then have flat addresses. */
  readonly hasPermute: boolean;
  readonly hasPrefetch: boolean;
  /** Whether each lane can be shifted by its own count. */
  readonly hasVariableShift: boolean;
  /** The first-level data cache. */
  readonly cache: { readonly lineBytes: number; readonly ways: number; readonly sizeBytes: number };
  readonly subGroupSize: number;
  readonly addressModel: AddressModel;
}

/** Programs can observe it, so it is the same on every CPU target and in every tier. */
export const CPU_SUB_GROUP_SIZE = 8;
/** Those that a kernel may require instead. A ballot is one word, so none is over 32. */
export const CPU_SUB_GROUP_SIZES = [8, 16, 32] as const;

/** WebAssembly hides the processor, so its registers and cache are those of a typical x86-64 core. */
export const WASM_TARGET: CpuTarget = {
  name: "wasm",
  lanes: 4,
  minLanes: 4,
  vectorRegisters: 16,
  hasMaskedStore: false,
  hasFastMaskedStore: false,
  hasPermute: false,
  hasPrefetch: false,
  hasVariableShift: false,
  cache: { lineBytes: 64, ways: 8, sizeBytes: 32 * 1024 },
  subGroupSize: CPU_SUB_GROUP_SIZE,
  addressModel: "arena",
};

export const AVX2_TARGET: CpuTarget = {
  ...WASM_TARGET,
  name: "avx2",
  lanes: 8,
  minLanes: 8,
  hasMaskedStore: true,
  hasPermute: true,
  hasPrefetch: true,
  addressModel: "flat",
  hasVariableShift: true,
};

export const AVX512_TARGET: CpuTarget = {
  ...AVX2_TARGET,
  name: "avx512",
  lanes: 16,
  vectorRegisters: 32,
  hasFastMaskedStore: true,
};

/** The cache is that of Arm's Cortex-A76 and Neoverse cores. */
export const NEON_TARGET: CpuTarget = {
  ...WASM_TARGET,
  name: "neon",
  vectorRegisters: 32,
  // The back end makes it a plain store when all lanes are active, which a scatter would never be.
  hasMaskedStore: true,
  hasVariableShift: true,
  cache: { lineBytes: 64, ways: 4, sizeBytes: 64 * 1024 },
  addressModel: "flat",
};

/** Those that have a back end, in the order of `OsInstructionSet` in native/os/os.h. */
export const INSTRUCTION_SETS = ["avx2", "avx512", "neon"] as const;
export type InstructionSet = (typeof INSTRUCTION_SETS)[number];
