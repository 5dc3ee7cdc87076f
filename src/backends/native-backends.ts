// The back end for each instruction set that Cleat writes machine code for.

import type { Func } from "../ir/core/module.ts";
import { AVX2_TARGET, AVX512_TARGET, type CpuTarget, type InstructionSet, NEON_TARGET } from "../target/cpu.ts";
import { emitArm64, listArm64 } from "./arm64/emit.ts";
import type { MachineCode } from "./machine/emit/module.ts";
import { emitX64, listX64 } from "./x64/emit.ts";
import type { X64Features } from "./x64/features.ts";

export interface NativeBackend {
  readonly description: string;
  readonly target: CpuTarget;
  emit(kernel: { readonly entry: Func }): MachineCode;
  /** The same code as text, which the GNU assembler reads. */
  list(kernel: { readonly entry: Func }): string;
}

function x64(description: string, target: CpuTarget, features: X64Features): NativeBackend {
  return {
    description,
    target,
    emit: (kernel) => emitX64(kernel, features),
    list: (kernel) => listX64(kernel, features),
  };
}

export const NATIVE_BACKENDS: Readonly<Record<InstructionSet, NativeBackend>> = {
  avx2: x64("x86-64 with AVX2 and FMA", AVX2_TARGET, { avx512: false }),
  avx512: x64("x86-64 with AVX-512", AVX512_TARGET, { avx512: true }),
  neon: { description: "AArch64 with NEON", target: NEON_TARGET, emit: emitArm64, list: listArm64 },
};
