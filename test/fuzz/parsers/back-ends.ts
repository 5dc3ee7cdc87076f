// Judges a build: what fails must say why, and what succeeds must get through every back end.

import { emitPtx } from "../../../src/backends/ptx/emit.ts";
import { emitWasm } from "../../../src/backends/wasm/emit.ts";
import { compileForCpu } from "../../../src/compiler/pipelines/compile-for-cpu.ts";
import { compileForGpu } from "../../../src/compiler/pipelines/compile-for-gpu.ts";
import type { BuildResult, CompiledProgram } from "../../../src/compiler/program/program.ts";
import { wholeModuleOf } from "../../../src/compiler/program/program.ts";
import { generalFacts } from "../../../src/devices/jit/launch-facts.ts";
import type { Kernel } from "../../../src/ir/core/module.ts";
import { verifyModule } from "../../../src/ir/verify/verify.ts";
import { LimitError } from "../../../src/support/limit-error.ts";
import { renderDiagnostics } from "../../../src/support/render.ts";
import { AVX2_TARGET, WASM_TARGET } from "../../../src/target/cpu.ts";

export function judgeBuild(result: BuildResult): string {
  const log = renderDiagnostics(result.diagnostics);
  const bug = log.indexOf("internal compiler error");
  if (bug >= 0) throw new Error(log.slice(bug));
  if (result.status === "built") verifyModule(wholeModuleOf(result.program));
  else if (!log.includes("error: ")) throw new Error(`it is ${result.status}, with no error`);
  return result.status;
}

/** `turn` picks the kernel and the back end, since all of them for every source would take too long. */
export function compileFurther(program: CompiledProgram, turn: number): void {
  const { kernels } = program.module;
  try {
    if (kernels.length > 0) compileKernel(program, kernels[(turn >> 2) % kernels.length], turn % 4);
  } catch (error) {
    if (!(error instanceof LimitError)) throw error;
  }
}

function compileKernel(program: CompiledProgram, { signature }: Kernel, backEnd: number): void {
  const localSize = signature.requiredWorkGroupSize ?? [4, 1, 1];
  const facts = { ...generalFacts(signature), localSize, smallIds: true, uniformGroups: true };
  const request = { kernelName: signature.name, facts, offsetOf: () => 0, verify: true };
  if (backEnd === 0) {
    emitPtx(compileForGpu(program, { ...request, facts: { ...facts, smallBuffers: true } }));
  } else if (backEnd === 1) {
    compileForCpu(program, { ...request, strategy: "auto", target: AVX2_TARGET });
  } else {
    const chosen = { ...program, optimise: backEnd === 2 };
    const { functions, entry } = compileForCpu(chosen, { ...request, strategy: "auto", target: WASM_TARGET });
    const bytes = emitWasm(functions, entry, { sharedMemory: true, relaxedSimd: false });
    if (!WebAssembly.validate(bytes)) new WebAssembly.Module(bytes);
  }
}
