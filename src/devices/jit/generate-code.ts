// From a kernel's IR to bytes that a CPU device can load. This does no I/O, and its request and result are
// plain data, so it runs on any thread and its result can be stored.

import { NATIVE_BACKENDS } from "../../backends/native-backends.ts";
import { emitWasm } from "../../backends/wasm/emit.ts";
import { compileForCpu } from "../../compiler/pipelines/compile-for-cpu.ts";
import type { CpuKernel, CpuRequest } from "../../compiler/pipelines/cpu-kernel.ts";
import type { CompiledProgram } from "../../compiler/program/program.ts";
import type { Kernel } from "../../ir/core/module.ts";
import { nowNanoseconds } from "../../os/clock.ts";
import { type CpuTarget, type InstructionSet, WASM_TARGET } from "../../target/cpu.ts";

export type CodeTarget =
  | { readonly kind: "wasm"; readonly sharedMemory: boolean; readonly relaxedSimd: boolean }
  | { readonly kind: "native"; readonly instructionSet: InstructionSet };

export function cpuTargetOf(target: CodeTarget): CpuTarget {
  return target.kind === "wasm" ? WASM_TARGET : NATIVE_BACKENDS[target.instructionSet].target;
}

export interface KernelSource extends Pick<CpuRequest, "offsetOf"> {
  readonly program: CompiledProgram;
  readonly kernel: Kernel;
}

export interface CodeRequest
  extends Pick<
    CpuRequest,
    "facts" | "strategy" | "waitingItems" | "maxProvisionalTrips" | "isProfiled" | "verify" | "disabledPasses"
  > {
  readonly target: CodeTarget;
}

export interface GeneratedCode
  extends Pick<
    CpuKernel,
    | "scratch"
    | "workPerItem"
    | "isBaseline"
    | "isProvisional"
    | "isVeryLarge"
    | "mayLoseToScalar"
    | "needsLongerRuns"
    | "remark"
  > {
  /** A WebAssembly module, or position-independent machine code. */
  readonly bytes: Uint8Array<ArrayBuffer>;
  /** These two are 0 for WebAssembly. */
  readonly entryOffset: number;
  readonly stackBytes: number;
  readonly compileNanoseconds: number;
}

export function generateCode({ program, kernel, offsetOf }: KernelSource, request: CodeRequest): GeneratedCode {
  const start = nowNanoseconds();
  const { target, ...options } = request;
  const compiled = compileForCpu(program, {
    ...options,
    kernelName: kernel.signature.name,
    target: cpuTargetOf(target),
    offsetOf,
  });
  const { functions, entry, scratch, workPerItem, isBaseline, isProvisional, mayLoseToScalar, remark } = compiled;
  return {
    ...(target.kind === "native"
      ? NATIVE_BACKENDS[target.instructionSet].emit(compiled)
      : { bytes: emitWasm(functions, entry, target), entryOffset: 0, stackBytes: 0 }),
    scratch,
    workPerItem,
    isBaseline,
    isProvisional,
    remark,
    mayLoseToScalar,
    isVeryLarge: compiled.isVeryLarge,
    needsLongerRuns: compiled.needsLongerRuns,
    compileNanoseconds: nowNanoseconds() - start,
  };
}
